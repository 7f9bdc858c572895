import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { LearnOptions } from "../learn.js";

export function addLearn(harness: Command, packageRoot: string): void {
  harness
    .command("learn")
    .description("Read the finished runs, and propose lessons and changes to profiles for people to merge.")
    .option("--push", "also push the branch that local runs lead to, and open its pull request")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print what was done as JSON")
    .action((options: LearnOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("../learn.js")).learnAll(terminal, options)),
    );
}
