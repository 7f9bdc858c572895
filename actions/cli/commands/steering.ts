import type { Command } from "commander";
import { VERBS } from "../../lib/features/commands/verbs.js";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { SteerOptions } from "../steer.js";

export function addSteering(harness: Command, packageRoot: string): void {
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
            ? (await import("../retry-failed.js")).retryFailed(terminal, options)
            : (await import("../steer.js")).steerFromTerminal(terminal, verb, id, options),
        );
      });
  }
}
