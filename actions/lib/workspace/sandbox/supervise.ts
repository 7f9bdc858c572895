import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../base/failure.js";
import { whileWaiting } from "../../base/waits.js";
import type { CommandOptions, CommandResult } from "./sandbox.js";

const HEAD_LENGTH = 10_000;
const TAIL_LENGTH = 20_000;

/** The head and the tail of a stream of any length, in bounded memory. */
export class Output {
  private head = "";
  private tail = "";
  private length = 0;

  add(text: string): void {
    const headSpace = HEAD_LENGTH - this.head.length;
    this.head += text.slice(0, headSpace);
    this.tail = (this.tail + text.slice(headSpace)).slice(-TAIL_LENGTH);
    this.length += text.length;
  }

  text(): string {
    if (this.length <= HEAD_LENGTH + TAIL_LENGTH) return withoutColours(this.head + this.tail);
    const head = this.head.replace(/\p{Surrogate}$/u, "");
    const tail = this.tail.replace(/^\p{Surrogate}/u, "");
    return withoutColours(`${head}\n[… ${this.length - head.length - tail.length} characters cut …]\n${tail}`);
  }
}

/** Runs the text on descriptor 3, since argv has a size limit and shows in process lists. */
export const SHELL = ["bash", "-c", 'eval "$(command -p cat <&3)" 3<&-'];

// Node hands on some descriptors that it inherited, and any of them would be a way out of the sandbox.
const closeFrom = (first: number) =>
  `for fd in /dev/fd/*; do fd=\${fd##*/}; [ "$fd" -ge ${first} ] && eval "exec $fd>&-"; done`;

// Node's pipes are sockets, on which Linux cannot open /dev/stdout or /dev/stderr, so `cat` relays a true pipe.
// It ignores the TERM that clears the group, and so delivers the last of the output.
const RELAY = `trap '' TERM; exec > >(exec cat) 2>&1; trap - TERM; exec "$@"`;

/** When memory runs out between two looks at a command, the kernel then kills the command and not Harness. */
const FIRST_TO_BE_KILLED = "echo 1000 >/proc/self/oom_score_adj";

const FIRST_INPUT = 3;

/** How long a command's leftover processes may keep its output open. */
const GRACE_MS = 1000;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** What the program finds on descriptors 3, 4 and so on. Null leaves one open, to be written to later. */
  inputs: (string | Buffer | null)[];
}

/** Starts a program in a process group of its own, with both of its streams on one pipe. */
export function startProcess({ argv, cwd, env, inputs }: Launch): ChildProcess {
  const script = `${FIRST_TO_BE_KILLED}; ${closeFrom(FIRST_INPUT + inputs.length)}; ${RELAY}`;
  const child = spawn("bash", ["-c", script, "bash", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", ...inputs.map(() => "pipe" as const)],
  });
  if (child.pid !== undefined) inputs.forEach((input, index) => feed(inputOf(child, index), input));
  return child;
}

export function inputOf(child: ChildProcess, index: number): Writable {
  return child.stdio[FIRST_INPUT + index] as Writable;
}

/** Runs a program in a process group of its own, and ends the group when the program ends. */
export async function supervise(launch: Launch, options: CommandOptions): Promise<CommandResult> {
  const { timeoutMs, signal, onOutput } = options;
  signal?.throwIfAborted();
  const started = performance.now();
  const output = new Output();
  let exitCode: number | null = null;
  let timedOut = false;

  const child = startProcess(launch);
  const kill = () => signalGroup(child, "SIGKILL");
  const expire = () => {
    timedOut = true;
    kill();
  };
  let timer = setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
  signal?.addEventListener("abort", kill);

  try {
    await once(child, "spawn");
    if (child.pid !== undefined) options.onStart?.(child.pid, kill);
    const drained = collect(child.stdout as Readable, output);
    if (onOutput) child.stdout?.on("data", onOutput);
    [exitCode] = (await whileWaiting(options.title, once(child, "exit"))) as [number | null];
    clearTimeout(timer);
    timer = setTimeout(kill, GRACE_MS);
    signalGroup(child, "SIGTERM");
    await drained;
  } catch (error) {
    output.add(`Could not start bash in ${launch.cwd}: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);
    kill();
    for (const stream of child.stdio) stream?.destroy();
  }

  signal?.throwIfAborted();
  const durationMs = Math.round(performance.now() - started);
  return { exitCode: timedOut ? null : exitCode, timedOut, output: output.text(), durationMs };
}

function collect(stream: Readable, output: Output): Promise<void> {
  stream.setEncoding("utf8").on("data", (text: string) => output.add(text));
  return new Promise((resolve) => stream.on("close", resolve));
}

function feed(stream: Writable, input: string | Buffer | null): void {
  // A program that ends before it has read its input says why in its output.
  stream.on("error", () => stream.destroy());
  if (input !== null) stream.end(input);
}

export function signalGroup({ pid }: ChildProcess, name: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    process.kill(-pid, name);
  } catch {
    // The group has already ended.
  }
}

const MOST_ESCAPES_KEPT = 10;

/** Many tools colour their output when CI is set. A few codes are kept, since they may be what a command is to show. */
function withoutColours(text: string): string {
  return text.split("\x1b[", MOST_ESCAPES_KEPT + 2).length > MOST_ESCAPES_KEPT + 1
    ? stripVTControlCharacters(text)
    : text;
}
