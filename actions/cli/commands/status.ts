import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { StatusOptions } from "../status.js";

export function addStatus(harness: Command, packageRoot: string): void {
  harness
    .command("status")
    .description("Show what waits for a person, what is active, recent runs, rates and cost; or one run.")
    .argument("[id]", "a run's id, an issue's number or its file")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the overview, or the run, as JSON")
    .action((id: string | undefined, options: StatusOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("../status.js")).status(terminal, id, options),
      ),
    );
}
