import { clip } from "../../base/text.js";
import type { CommandResult } from "../../workspace/workbench.js";
import { MAX_OUTPUT, ToolError } from "./tool.js";

/** Linux takes at most 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 100_000;

export function refuseUnrunnable(command: string): void {
  if (command.includes("\0")) throw new ToolError("INVALID_INPUT", "A NUL character cannot be passed. Remove it.");
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new ToolError("INVALID_INPUT", `This is over ${MAX_COMMAND_BYTES} bytes. Shorten it, or use write_file.`);
  }
}

export function describeEnd({ exitCode, timedOut }: Pick<CommandResult, "exitCode" | "timedOut">): string {
  if (timedOut) return "timed out and was stopped";
  return exitCode === null ? "killed by a signal" : `exit code ${exitCode}`;
}

export function describeResult(result: CommandResult): string {
  const output = clip(result.output, MAX_OUTPUT - 200);
  const hint = output === result.output ? "" : "\n[For the cut part, narrow the command to one file or test.]";
  return `[${describeEnd(result)}]\n${output}${hint}`.trimEnd();
}
