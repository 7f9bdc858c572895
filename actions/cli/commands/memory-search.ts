import { InvalidArgumentError, type Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { SearchOptions } from "../search-memory.js";

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}

export function addMemorySearch(memory: Command, packageRoot: string): void {
  memory
    .command("search")
    .description("Find what earlier runs decided, ranked as it is for agents.")
    .argument("<words...>", "words, or paths from the repository's root")
    .option("--limit <number>", "print at most this many", count, 10)
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the decisions as JSON")
    .action((words: string[], options: SearchOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("../search-memory.js")).searchMemory(terminal, words, options),
      ),
    );
}
