import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { DoctorOptions } from "../doctor.js";

export function addDoctor(harness: Command, packageRoot: string): void {
  harness
    .command("doctor")
    .description("Check all that a run needs, and give the fix for each failure. It calls each model once.")
    .option("--config <file>", "check this config, not the checkout's .github/harness.yml")
    .option("--json", "print the checks as JSON")
    .action((options: DoctorOptions) =>
      inTerminal(packageRoot, options, async (terminal) => (await import("../doctor.js")).doctor(terminal, options)),
    );
}
