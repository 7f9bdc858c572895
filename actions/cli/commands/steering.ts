import type { Command } from "commander";
import { VERBS } from "../../lib/run/commands.js";
import type { SteerOptions } from "../steer.js";
import { inTerminal } from "../terminal.js";

export function addSteering(harness: Command, packageRoot: string): void {
  for (const [verb, { does, takes }] of VERBS) {
    const command = harness
      .command(verb)
      .description(`${does.charAt(0).toUpperCase()}${does.slice(1)}.`)
      .argument("<id>", "a run's id, an issue's number or its file");
    if (takes) command.option("-m, --message <text>", takes);
    command
      .option("--config <file>", "read the config from this file, not from the default branch")
      .option("--json", "print the outcome and the run as JSON")
      .action((id: string, options: SteerOptions) =>
        inTerminal(packageRoot, options, async (terminal) =>
          (await import("../steer.js")).steerFromTerminal(terminal, verb, id, options),
        ),
      );
  }
}
