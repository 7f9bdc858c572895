import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { MEMORY_BACKENDS } from "../lib/config/schema.js";
import { VERBS } from "../lib/features/commands/verbs.js";
import { EXIT, inProcess, inTerminal, type Terminal } from "../lib/runtime/terminal/terminal.js";
import type { EvalOptions } from "./eval.js";
import type { SteerOptions } from "./steer.js";

const CONFIG_OPTION = ["--config <file>", "read the config from this file, not from the default branch"] as const;
const RUN_ARGUMENT = "a run's id, an issue's number or its file";

/** Takes the terminal, then the command's arguments, then its options. Returns the exit code. */
type Handler = (terminal: Terminal, ...args: never[]) => Promise<number>;
type LazyAction = (load: () => Promise<Handler>) => (this: Command, ...args: unknown[]) => Promise<void>;

/** A command's module is loaded only when that command runs, to keep start-up fast. */
function lazyAction(packageRoot: string): LazyAction {
  return (load) =>
    function (...args) {
      // Commander does not type its arguments, so each handler declares the types of its own.
      return inTerminal(packageRoot, this.opts(), async (terminal) => (await load())(terminal, ...(args as never[])));
    };
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}

function aboveZero(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

function upTo999(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999.");
}

function addSetupCommands(harness: Command, action: LazyAction): void {
  harness
    .command("init")
    .description("Write the workflows and a config that are missing, and print the steps that remain.")
    .option("--from <owner[/repo][@ref]>", "where Harness lives; without it, the files say OWNER/harness@v1")
    .option("--one-job", "run the whole pipeline in one job, for the fewest billed minutes")
    .option("--upgrade", "move the schedules out of a workflow that also answers labels, so that idle time costs less")
    .option("--tracker <name-or-url...>", "also set up tapd, jira, linear or iwiki; the URL of any item there will do")
    .option("--json", "print the files, the inferred commands and the steps as JSON")
    .action(action(async () => (await import("./init.js")).initialise));

  harness
    .command("doctor")
    .description("Check all that a run needs, and give the fix for each failure. It calls each model twice.")
    .option("--config <file>", "check this config, not the checkout's .github/harness.yml")
    .option("--json", "print the checks as JSON")
    .action(action(async () => (await import("./doctor.js")).doctor));
}

function addRunCommands(harness: Command, action: LazyAction): void {
  harness
    .command("run")
    .description("Run the named issues, or every ready one, to the end. Run again, it resumes.")
    .argument("[issues...]", "Markdown files, numbers of GitHub issues, or URLs of items in TAPD, Jira or Linear")
    .option("-m, --message <text>", "make an issue of one sentence")
    .option("--push", "also push a local issue's branch, and open its pull request")
    .option("--watch", "keep polling for ready issues, until stopped")
    .option(...CONFIG_OPTION)
    .option("--json", "print the runs as JSON")
    .action(action(async () => (await import("./run.js")).run));

  harness
    .command("sweep")
    .description("Sweep once: recover stalled runs, start those that are due, and remove what is left over.")
    .option(...CONFIG_OPTION)
    .option("--json", "print what was done as JSON")
    .action(action(async () => (await import("./sweep.js")).sweep));

  harness
    .command("trace")
    .description("Print a run's rounds: why each was scheduled, its messages and tool calls, and how it ended.")
    .argument("<id>", RUN_ARGUMENT)
    .option("--round <number>", "print only this round, by its number or its trace id")
    .option("--summary", "leave out the messages and tool calls")
    .option(...CONFIG_OPTION)
    .option("--json", "print the traces as JSON")
    .action(action(async () => (await import("./trace.js")).trace));

  harness
    .command("status")
    .description("Show what waits for a person, what is active, recent runs, rates and cost; or one run.")
    .argument("[id]", RUN_ARGUMENT)
    .option(...CONFIG_OPTION)
    .option("--json", "print the overview, or the run, as JSON")
    .action(action(async () => (await import("./status.js")).status));
}

function addSteeringCommands(harness: Command, packageRoot: string): void {
  for (const [verb, { does, takes, operands = [] }] of VERBS) {
    const command = harness
      .command(verb)
      .description(`${does.charAt(0).toUpperCase()}${does.slice(1)}.`)
      .argument(verb === "retry" ? "[id]" : "<id>", RUN_ARGUMENT);
    for (const operand of operands) command.argument(...operand);
    if (verb === "retry") command.option("--failed", "retry every run that has failed, in place of one id");
    if (takes) command.option("-m, --message <text>", takes);
    command
      .option(...CONFIG_OPTION)
      .option("--json", "print the outcome and the run as JSON")
      .action(() => {
        const [id, ...words] = command.args;
        const given = command.opts<SteerOptions>();
        const options = { ...given, message: [...words, given.message].join(" ") };
        if ((id === undefined) !== Boolean(options.failed)) command.error("error: give either a run's id or --failed");
        return inTerminal(packageRoot, options, async (terminal) => {
          const { retryFailed, steerFromTerminal } = await import("./steer.js");
          return id === undefined ? retryFailed(terminal, options) : steerFromTerminal(terminal, verb, id, options);
        });
      });
  }
}

function addMemoryCommands(harness: Command, action: LazyAction): void {
  const memory = harness.command("memory").description("Look into what runs have recorded, or move it.");

  memory
    .command("show")
    .description("Print a run's memory as a job would restore it: the index, and the journal's records.")
    .argument("<id>", RUN_ARGUMENT)
    .option("--record <name>", "print this one record in full")
    .option(...CONFIG_OPTION)
    .option("--json", "print the memory as JSON")
    .action(action(async () => (await import("./memory.js")).showMemory));

  memory
    .command("move")
    .description("Move the journals of the named runs, or of every run, to one backend.")
    .argument("[ids...]", "runs' ids, issues' numbers or their files")
    .addOption(new Option("--to <backend>", "where to, if not memory.journal").choices(MEMORY_BACKENDS))
    .option(...CONFIG_OPTION)
    .option("--json", "print what was moved as JSON")
    .action(action(async () => (await import("./memory.js")).moveMemory));

  memory
    .command("search")
    .description("Find what earlier runs decided, ranked as it is for agents.")
    .argument("<words...>", "words, or paths from the repository's root")
    .option("--limit <number>", "print at most this many", wholeNumber, 10)
    .option(...CONFIG_OPTION)
    .option("--json", "print the decisions as JSON")
    .action(action(async () => (await import("./memory.js")).searchMemory));
}

function addUpkeepCommands(harness: Command, action: LazyAction): void {
  harness
    .command("profile")
    .description("Work with the profiles that tell agents how to work in this repository.")
    .command("create")
    .description("Draft a profile from the code and its history, in .github/harness/profiles/. It overwrites nothing.")
    .argument("[name]", "the profile's name; a project's name drafts it for that project", "default")
    .option("--path <patterns...>", "draft it for these files only, as .gitignore patterns from the root")
    .option(...CONFIG_OPTION)
    .option("--no-model", "draft it from the files' names alone, at no cost")
    .option("--json", "print the profile's name, path and text as JSON")
    .action(action(async () => (await import("./profile.js")).createProfile));

  harness
    .command("learn")
    .description("Read the finished runs, and propose lessons and changes to profiles for people to merge.")
    .option("--push", "also push the branch that local runs lead to, and open its pull request")
    .option(...CONFIG_OPTION)
    .option("--json", "print what was done as JSON")
    .action(action(async () => (await import("./learn.js")).learnAll));

  harness
    .command("migrate")
    .description("Import an earlier daemon's state, and convert its config. The old files are only read.")
    .argument("[files...]", "its database, runs and config; by default harness.db and state/runs.jsonc")
    .option("--dry-run", "report what would be done, and write nothing")
    .option("--local", "put every run on this checkout's state branch, and reach no server")
    .option("--out <file>", "write the converted config here, not to .github/harness.yml")
    .option("--time-zone <name>", "the zone of times that state none, such as Europe/Berlin (default: UTC)")
    .option("--renamed-from <owner/name>", "the repository's name in the daemon's day")
    .option(...CONFIG_OPTION)
    .option("--json", "print the report as JSON")
    .action(action(async () => (await import("./migrate.js")).migrate));
}

function addEvalCommand(harness: Command, packageRoot: string): void {
  harness
    .command("eval")
    .description("Score the pipeline on tasks with hidden tests, beside a single pass. Run again, it resumes.")
    .argument("[tasks]", "a folder of tasks, or a SWE-bench JSONL file; by default the 12 that ship with Harness")
    .addOption(
      new Option("--from-history <count>", "build this many tasks from the checkout's past commits, and run those")
        .argParser(upTo999)
        .conflicts(["testCommand", "repos"]),
    )
    .option(
      "--task <pattern>",
      "run only the tasks of this name or glob; may be repeated",
      (pattern, earlier: string[] = []) => [...earlier, pattern],
    )
    .addOption(
      new Option("--arm <name>", "the side to run (default: both; with --from-history, pipeline)").choices([
        "pipeline",
        "single",
        "both",
      ]),
    )
    .option("--out <folder>", "keep the results here (default: harness-eval; with --from-history, .git/harness/eval)")
    .option("--minutes <number>", "start nothing new after this time", aboveZero)
    .option(
      "--max-usd <dollars>",
      "stop when the trials have cost this much (default: budget.max_usd_per_day)",
      aboveZero,
    )
    .option("--yes", "with --from-history, do not ask before spending")
    .option("--jobs <number>", "tasks at work at one time", upTo999, 1)
    .option("--verify", "call no model: score each task's reference fix and an empty change, and run its CI")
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

  const action = lazyAction(packageRoot);
  // `--help` lists the commands in this order.
  addSetupCommands(harness, action);
  addRunCommands(harness, action);
  addSteeringCommands(harness, packageRoot);
  addMemoryCommands(harness, action);
  addUpkeepCommands(harness, action);
  addEvalCommand(harness, packageRoot);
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
