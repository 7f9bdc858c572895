import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { InitOptions } from "../init.js";

export function addInit(harness: Command, packageRoot: string): void {
  harness
    .command("init")
    .description("Write the workflow and a config, and print the steps that remain. It overwrites nothing.")
    .option("--from <owner[/repo][@ref]>", "where Harness lives; without it, the files say OWNER/harness@v1")
    .option("--one-job", "run the whole pipeline in one job, for the fewest billed minutes")
    .option("--json", "print the files, the inferred commands and the steps as JSON")
    .action((options: InitOptions) =>
      inTerminal(packageRoot, {}, async (terminal) => (await import("../init.js")).initialise(terminal, options)),
    );
}
