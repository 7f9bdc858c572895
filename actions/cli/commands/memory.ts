import { Option, type Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { MoveOptions, ShowOptions } from "../memory.js";
import { addMemorySearch } from "./memory-search.js";

export function addMemory(harness: Command, packageRoot: string): void {
  const memory = harness.command("memory").description("Look into what runs have recorded, or move it.");

  memory
    .command("show")
    .description("Print a run's memory as a job would restore it: the index, and the journal's records.")
    .argument("<id>", "a run's id, an issue's number or its file")
    .option("--record <name>", "print this one record in full")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the memory as JSON")
    .action((id: string, options: ShowOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("../memory.js")).show(terminal, id, options)),
    );

  memory
    .command("move")
    .description("Move the journals of the named runs, or of every run, to one backend.")
    .argument("[ids...]", "runs' ids, issues' numbers or their files")
    .addOption(new Option("--to <backend>", "where to, if not memory.journal").choices(["state", "comments", "folder"]))
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print what was moved as JSON")
    .action((ids: string[], options: MoveOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("../memory.js")).move(terminal, ids, options)),
    );

  addMemorySearch(memory, packageRoot);
}
