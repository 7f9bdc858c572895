import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { CommandOptions, CommandResult, Workbench } from "../../workspace/workbench.js";

const WORD = /"([^"]*)"|'([^']*)'|[^\s;&|]+/g;
const SOURCE_DIR = "/harness/source";
const LONGEST_TAIL = 2000;

/** With the network on, commands inherit the host's HTTP proxy, which cannot reach this machine's loopback. */
const DIRECT_LOOPBACK = 'export no_proxy="127.0.0.1,${no_proxy:-$NO_PROXY}"; export NO_PROXY="$no_proxy"';

/** An inner harness that is not Harness's own. */
export interface Program {
  command: string;
  args: string[];
  /** A checkout of the default branch as the run pinned it, and its tracked paths. */
  source: { dir: string; files: ReadonlySet<string> };
}

/** A word that names a file of the repository gets the pinned copy, so that the work cannot rewrite its executor. */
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

/** How a program failed to end well, or null when it did. */
export function badEnding({ timedOut, exitCode }: CommandResult, timeoutMs: number): string | null {
  if (timedOut) return `passed its time limit of ${timeoutMs} ms`;
  if (exitCode === null) return "was killed";
  return exitCode === 0 ? null : `exited with code ${exitCode}`;
}

export function outputTail(output: string): string {
  const tail = output.trim().slice(-LONGEST_TAIL);
  return tail === "" ? "It printed nothing." : `Its output ends:\n${tail}`;
}
