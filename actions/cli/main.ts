import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { VERBS } from "../lib/features/commands/verbs.js";
import { EXIT, inProcess, inTerminal } from "../lib/runtime/terminal/terminal.js";
import type { DoctorOptions } from "./doctor.js";
import type { EvalOptions } from "./eval.js";
import type { InitOptions } from "./init.js";
import type { LearnOptions } from "./learn.js";
import type { MoveOptions, SearchOptions, ShowOptions } from "./memory.js";
import type { MigrateOptions } from "./migrate.js";
import type { ProfileOptions } from "./profile.js";
import type { RunOptions } from "./run.js";
import type { StatusOptions } from "./status.js";
import type { SteerOptions } from "./steer.js";
import type { TraceOptions } from "./trace.js";

function addInit(harness: Command, packageRoot: string): void {
  harness
    .command("init")
    .description("Write the workflow and a config, and print the steps that remain. It overwrites nothing.")
    .option("--from <owner[/repo][@ref]>", "where Harness lives; without it, the files say OWNER/harness@v1")
    .option("--one-job", "run the whole pipeline in one job, for the fewest billed minutes")
    .option("--json", "print the files, the inferred commands and the steps as JSON")
    .action((options: InitOptions) =>
      inTerminal(packageRoot, {}, async (terminal) => (await import("./init.js")).initialise(terminal, options)),
    );
}

function addDoctor(harness: Command, packageRoot: string): void {
  harness
    .command("doctor")
    .description("Check all that a run needs, and give the fix for each failure. It calls each model once.")
    .option("--config <file>", "check this config, not the checkout's .github/harness.yml")
    .option("--json", "print the checks as JSON")
    .action((options: DoctorOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./doctor.js")).doctor(terminal, options)),
    );
}

function addStatus(harness: Command, packageRoot: string): void {
  harness
    .command("status")
    .description("Show what waits for a person, what is active, recent runs, rates and cost; or one run.")
    .argument("[id]", "a run's id, an issue's number or its file")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the overview, or the run, as JSON")
    .action((id: string | undefined, options: StatusOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./status.js")).status(terminal, id, options)),
    );
}

function addSteering(harness: Command, packageRoot: string): void {
  for (const [verb, { does, takes }] of VERBS) {
    const command = harness
      .command(verb)
      .description(`${does.charAt(0).toUpperCase()}${does.slice(1)}.`)
      .argument(verb === "retry" ? "[id]" : "<id>", "a run's id, an issue's number or its file");
    if (verb === "retry") command.option("--failed", "retry every run that has failed, in place of one id");
    if (takes) command.option("-m, --message <text>", takes);
    command
      .option("--config <file>", "read the config from this file, not from the default branch")
      .option("--json", "print the outcome and the run as JSON")
      .action((id: string | undefined, options: SteerOptions & { failed?: boolean }) => {
        if ((id === undefined) !== Boolean(options.failed)) command.error("error: give either a run's id or --failed");
        return inTerminal(packageRoot, options, async (terminal) =>
          id === undefined
            ? (await import("./steer.js")).retryFailed(terminal, options)
            : (await import("./steer.js")).steerFromTerminal(terminal, verb, id, options),
        );
      });
  }
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}

function addMemorySearch(memory: Command, packageRoot: string): void {
  memory
    .command("search")
    .description("Find what earlier runs decided, ranked as it is for agents.")
    .argument("<words...>", "words, or paths from the repository's root")
    .option("--limit <number>", "print at most this many", wholeNumber, 10)
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the decisions as JSON")
    .action((words: string[], options: SearchOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("./memory.js")).searchMemory(terminal, words, options),
      ),
    );
}

function addMemory(harness: Command, packageRoot: string): void {
  const memory = harness.command("memory").description("Look into what runs have recorded, or move it.");

  memory
    .command("show")
    .description("Print a run's memory as a job would restore it: the index, and the journal's records.")
    .argument("<id>", "a run's id, an issue's number or its file")
    .option("--record <name>", "print this one record in full")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the memory as JSON")
    .action((id: string, options: ShowOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./memory.js")).show(terminal, id, options)),
    );

  memory
    .command("move")
    .description("Move the journals of the named runs, or of every run, to one backend.")
    .argument("[ids...]", "runs' ids, issues' numbers or their files")
    .addOption(new Option("--to <backend>", "where to, if not memory.journal").choices(["state", "comments", "folder"]))
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print what was moved as JSON")
    .action((ids: string[], options: MoveOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./memory.js")).move(terminal, ids, options)),
    );

  addMemorySearch(memory, packageRoot);
}

function addProfile(harness: Command, packageRoot: string): void {
  harness
    .command("profile")
    .description("Work with the profiles that tell agents how to work in this repository.")
    .command("create")
    .description("Draft a profile from the committed code, in .github/harness/profiles/. It overwrites nothing.")
    .argument("[name]", "the profile's name; a project's name drafts it for that project", "default")
    .option("--path <patterns...>", "draft it for these files only, as .gitignore patterns from the root")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the profile's name, path and text as JSON")
    .action((name: string, options: ProfileOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("./profile.js")).createProfile(terminal, name, options),
      ),
    );
}

function addLearn(harness: Command, packageRoot: string): void {
  harness
    .command("learn")
    .description("Read the finished runs, and propose lessons and changes to profiles for people to merge.")
    .option("--push", "also push the branch that local runs lead to, and open its pull request")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print what was done as JSON")
    .action((options: LearnOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./learn.js")).learnAll(terminal, options)),
    );
}

function addMigrate(harness: Command, packageRoot: string): void {
  harness
    .command("migrate")
    .description("Import an earlier daemon's state, and convert its config. The old files are only read.")
    .argument("[files...]", "its database, runs and config; by default harness.db and state/runs.jsonc")
    .option("--dry-run", "report what would be done, and write nothing")
    .option("--local", "put every run on this checkout's state branch, and reach no server")
    .option("--out <file>", "write the converted config here, not to .github/harness.yml")
    .option("--time-zone <name>", "the zone of times that state none, such as Europe/Berlin (default: UTC)")
    .option("--renamed-from <owner/name>", "the repository's name in the daemon's day")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the report as JSON")
    .action((files: string[], options: MigrateOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("./migrate.js")).migrate(terminal, files, options),
      ),
    );
}

function minutes(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

function upTo999(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999.");
}

function addEval(harness: Command, packageRoot: string): void {
  harness
    .command("eval")
    .description("Score the pipeline on tasks with hidden tests, beside a single pass. Run again, it resumes.")
    .argument("[tasks]", "a folder of tasks, or a SWE-bench JSONL file; by default the 12 that ship with Harness")
    .option(
      "--task <pattern>",
      "run only the tasks of this name or glob; may be repeated",
      (pattern, earlier: string[] = []) => [...earlier, pattern],
    )
    .addOption(new Option("--arm <name>", "run only this side of the comparison").choices(["pipeline", "single"]))
    .option("--out <folder>", "keep the results here", "harness-eval")
    .option("--minutes <number>", "start nothing new after this time", minutes)
    .option("--jobs <number>", "tasks at work at one time", upTo999, 1)
    .option("--verify", "call no model: show that each task fails before its reference fix and passes after")
    .option("--repos <url>", "SWE-bench: the URL or folder that holds each owner/name", "https://github.com")
    .option("--test-command <command>", "SWE-bench: score here, by giving this command each instance's test names")
    .option("--config <file>", "read the models and limits from this file, in place of the defaults")
    .option("--json", "print the report as JSON")
    .action((path: string | undefined, options: EvalOptions) =>
      inProcess(packageRoot, options, async (cli) => (await import("./eval.js")).evalTasks(cli, path, options)),
    );
}

function program(packageRoot: string): Command {
  const manifest: unknown = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  const harness = new Command("harness")
    .description("Turn an issue into a planned, checked and reviewed change.")
    .version(z.object({ version: z.string() }).parse(manifest).version)
    .showHelpAfterError("Run `harness --help` for usage.")
    .exitOverride();

  for (const add of [addInit, addDoctor]) add(harness, packageRoot);

  harness
    .command("run")
    .description("Run the named issues, or every ready one, to the end. Run again, it resumes.")
    .argument("[issues...]", "Markdown files, or numbers of GitHub issues")
    .option("-m, --message <text>", "make an issue of one sentence")
    .option("--push", "also push a local issue's branch, and open its pull request")
    .option("--watch", "keep polling both issue sources, until stopped")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the runs as JSON")
    .action((targets: string[], options: RunOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./run.js")).run(terminal, targets, options)),
    );

  harness
    .command("sweep")
    .description("Sweep once: recover stalled runs, start those that are due, and remove what is left over.")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print what was done as JSON")
    .action((options: { config?: string; json?: boolean }) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./sweep.js")).sweep(terminal, options)),
    );

  harness
    .command("trace")
    .description("Print a run's rounds: why each was scheduled, its messages and tool calls, and how it ended.")
    .argument("<id>", "a run's id, an issue's number or its file")
    .option("--round <number>", "print only this round, by its number or its trace id")
    .option("--summary", "leave out the messages and tool calls")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the traces as JSON")
    .action((id: string, options: TraceOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("./trace.js")).trace(terminal, id, options)),
    );

  for (const add of [addStatus, addSteering, addMemory, addProfile, addLearn, addMigrate, addEval])
    add(harness, packageRoot);
  return harness;
}

export async function main(packageRoot: string): Promise<void> {
  try {
    await program(packageRoot).parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.succeeded : EXIT.usage;
  }
}
