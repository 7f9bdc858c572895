import { Failure } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { PROTOCOL_VERSION } from "../../run/protocol.js";
import type { Workbench } from "../../workspace/workbench.js";
import { badEnding, outputTail, runProgram, type Program } from "./program.js";

const FLAG = "--protocol-version";
const TIMEOUT_MS = 60_000;

export function requireVersion(spoken: number): void {
  if (spoken === PROTOCOL_VERSION) return;
  throw new Failure(
    "config",
    `The program in agents.executor.command speaks protocol version ${spoken}, and this Harness speaks version ` +
      `${PROTOCOL_VERSION}. Update the ${spoken < PROTOCOL_VERSION ? "program" : "version of Harness that you use"}.`,
  );
}

/** Asks the program which version it speaks. It is given no model. */
export async function checkVersion(program: Program, workbench: Workbench, secrets: Secrets): Promise<void> {
  const result = await runProgram({ ...program, args: [...program.args, FLAG] }, workbench, { timeoutMs: TIMEOUT_MS });
  const fault = badEnding(result, TIMEOUT_MS);
  // Warnings from the program's runtime may come before and after the answer.
  const answer = result.output.split("\n").findLast((line) => /^\d+$/.test(line.trim()));
  if (fault === null && answer !== undefined) return requireVersion(Number(answer));
  throw new Failure(
    "config",
    `The program in agents.executor.command ${fault ?? "gave no version"} when run with ${FLAG}. It must print ` +
      `${PROTOCOL_VERSION} on a line of its own and exit with code 0. Correct the key or the program. ` +
      outputTail(secrets.redact(result.output)),
  );
}
