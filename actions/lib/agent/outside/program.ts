import { posix } from "node:path";
import { Failure } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { shellWord } from "../../base/text.js";
import { PROTOCOL_VERSION } from "../../run/protocol.js";
import type { CommandOptions, CommandResult } from "../../workspace/sandbox/sandbox.js";
import type { Workbench } from "../../workspace/workbench.js";

const WORD = /"([^"]*)"|'([^']*)'|[^\s;&|]+/g;
const SOURCE_DIR = "/harness/source";
const LONGEST_TAIL = 2000;

/** With the network on, commands inherit the host's HTTP proxy, which cannot reach this machine's loopback. */
const DIRECT_LOOPBACK = 'export no_proxy="127.0.0.1,${no_proxy:-$NO_PROXY}"; export NO_PROXY="$no_proxy"';

/** The user's own executor, from `agents.executor.command`. */
export interface Program {
  command: string;
  args: string[];
  /** A checkout of the default branch as the run pinned it, and its tracked paths. */
  source: { dir: string; files: ReadonlySet<string> };
}

/** A word that names a repository file is pointed at the pinned copy, so the work cannot rewrite its own executor. */
function commandLine({ command, args, source }: Program, sourceDir: string): string {
  const pinned = (word: string) =>
    source.files.has(posix.normalize(word)) ? shellWord(posix.join(sourceDir, word)) : null;
  const start = command.replace(
    WORD,
    (word, double?: string, single?: string) => pinned(double ?? single ?? word) ?? word,
  );
  return [start, ...args.map((arg) => pinned(arg) ?? shellWord(arg))].join(" ");
}

export function runProgram(program: Program, workbench: Workbench, options: CommandOptions): Promise<CommandResult> {
  const sourceDir = workbench.sandboxed ? SOURCE_DIR : program.source.dir;
  return workbench.run(`${DIRECT_LOOPBACK}; ${commandLine(program, sourceDir)}`, {
    ...options,
    title: "the outside executor",
    env: { ...options.env, HARNESS_SOURCE: sourceDir },
    mounts: [...(options.mounts ?? []), { source: program.source.dir, target: sourceDir }],
  });
}

/** What went wrong with the program's exit, or null when it exited with code 0. */
export function exitFault({ timedOut, exitCode }: CommandResult, timeoutMs: number): string | null {
  if (timedOut) return `passed its time limit of ${timeoutMs} ms`;
  if (exitCode === null) return "was killed";
  return exitCode === 0 ? null : `exited with code ${exitCode}`;
}

export function outputTail(output: string): string {
  const tail = output.trim().slice(-LONGEST_TAIL);
  return tail === "" ? "It printed nothing." : `Its output ends:\n${tail}`;
}

const FLAG = "--protocol-version";
const TIMEOUT_MS = 60_000;

export function requireVersion(version: number): void {
  if (version === PROTOCOL_VERSION) return;
  throw new Failure(
    "config",
    `The program in agents.executor.command speaks protocol version ${version}, and this Harness speaks version ` +
      `${PROTOCOL_VERSION}. Update the ${version < PROTOCOL_VERSION ? "program" : "version of Harness that you use"}.`,
  );
}

/** Asks the program which version it speaks. It is given no model. */
export async function checkVersion(program: Program, workbench: Workbench, secrets: Secrets): Promise<void> {
  const result = await runProgram({ ...program, args: [...program.args, FLAG] }, workbench, { timeoutMs: TIMEOUT_MS });
  const fault = exitFault(result, TIMEOUT_MS);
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
