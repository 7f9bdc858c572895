import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { z } from "zod";
import { EXIT, inTerminal } from "../lib/runtime/terminal/terminal.js";
import { addDoctor } from "./commands/doctor.js";
import { addEval } from "./commands/eval.js";
import { addInit } from "./commands/init.js";
import { addLearn } from "./commands/learn.js";
import { addMemory } from "./commands/memory.js";
import { addMigrate } from "./commands/migrate.js";
import { addProfile } from "./commands/profile.js";
import { addStatus } from "./commands/status.js";
import { addSteering } from "./commands/steering.js";
import type { RunOptions } from "./run.js";
import type { TraceOptions } from "./trace.js";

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
