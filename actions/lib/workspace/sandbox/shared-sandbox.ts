import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { shellWord } from "../../base/text.js";
import { whileWaiting } from "../../base/waits.js";
import type { CommandOptions, CommandResult } from "./sandbox.js";
import { inputOf, LONGEST_TIMER_MS, Output, signalGroup, startProcess, type Launch } from "./supervise.js";

const PROGRAM = "/.supervisor";

/**
 * The first process of a shared sandbox. Commands cannot reach it: the kernel drops their signals to a namespace's first
 * process, and closes the memory and descriptors of a program that may be run but not read. It has no environment, so
 * nothing in the workspace is loaded into it. It ends at once if it is not first, or is open to its children.
 *
 * Each command opens the output anew, since a flag such as O_NONBLOCK would otherwise outlast it. The last mark is
 * written when no other process is left, so no command can learn it in time to write it first.
 */
const SCRIPT = `
exec <&3 3<&- 2>/dev/null
[[ $$ == 1 ]] && ! (: </proc/1/environ) || exit
take() { IFS= read -rd '' "$1"; }
SHLVL=0
take assignments
while take first && take last && take command; do
  (
    set -- "$first"
    eval "export -- $assignments" && printf %s "$1" || exit
    exec bash -c 'eval "$(</proc/self/fd/3)" 3<&-' 2>&1
  ) </dev/null >/proc/self/fd/1 3<<<"$command"
  status=$?
  while kill -KILL -1; do :; done
  printf '%s%03d' "$last" "$status"
done`;

export const SUPERVISOR = {
  /** `bash` is the file descriptor from which bwrap reads a copy of the bash program. */
  options: (bash: string) => ["--as-pid-1", "--perms", "0111", "--ro-bind-data", bash, PROGRAM],
  argv: [PROGRAM, "--norc", "-c", SCRIPT],
  /** The supervisor's first input: the variables that every command gets. */
  initialInput(variables: Record<string, string>): string {
    const assignments = Object.entries(variables).map(([name, value]) => shellWord(`${name}=${value}`));
    return `${assignments.join(" ")}\0`;
  },
};

const STATUS_LENGTH = 3;

/** One command's exchange with the supervisor, which puts a mark before its output, and a mark and its status after. */
class Exchange {
  readonly request: string;
  /** True once the start mark has arrived. Until then, the command has not run. */
  hasStarted = false;
  exitCode: number | null = null;
  private readonly startMark = randomUUID();
  private readonly endMark = randomUUID();
  private readonly output = new Output();
  /** The end of the output so far, held back because it may be the beginning of a mark. */
  private buffered = "";

  constructor(command: string) {
    const fields = [this.startMark, this.endMark, command.replaceAll("\0", "")];
    this.request = `${fields.join("\0")}\0`;
  }

  receive(text: string): void {
    this.buffered += text;
    if (!this.hasStarted && this.buffered.includes(this.startMark)) {
      this.hasStarted = true;
      this.buffered = this.buffered.slice(this.buffered.indexOf(this.startMark) + this.startMark.length);
    }
    const endingLength = this.endMark.length + STATUS_LENGTH;
    const end = this.buffered.length - endingLength;
    if (end < 0) return;
    this.output.add(this.buffered.slice(0, end));
    this.buffered = this.buffered.slice(end);
    if (!this.buffered.startsWith(this.endMark)) return;
    this.exitCode = Number(this.buffered.slice(this.endMark.length));
    this.buffered = "";
  }

  /** All the output, when no more will come. */
  close(): string {
    this.output.add(this.buffered);
    return this.output.text();
  }
}

/** How to start the sandbox that a command needs. A running sandbox with another key is replaced. */
interface SandboxLauncher {
  key: string;
  launch: () => Launch & { initialInput: string };
}

/** A sandbox that keeps running between commands. A timeout or an abort stops it, and the next command restarts it. */
export class SharedSandbox {
  private running: { child: ChildProcess; key: string } | null = null;
  private current: { exchange: Exchange; finish: () => void } | null = null;
  private cannotStart = false;

  constructor(private readonly until: AbortSignal) {
    until.addEventListener("abort", () => this.stop(), { once: true });
  }

  /** Null when the command has not run: the sandbox is in use, or cannot start it. */
  async run(launcher: SandboxLauncher, command: string, options: CommandOptions): Promise<CommandResult | null> {
    const { timeoutMs, signal, title } = options;
    signal?.throwIfAborted();
    if (this.current || this.cannotStart || this.until.aborted) return null;
    const started = performance.now();
    if (this.running?.key !== launcher.key) this.stop();
    const isNew = this.running === null;
    const { child } = (this.running ??= { child: this.start(launcher.launch()), key: launcher.key });
    if (child.pid === undefined) return null;

    const exchange = new Exchange(command);
    let timedOut = false;
    const kill = () => signalGroup(child, "SIGKILL");
    const expire = () => {
      timedOut = true;
      kill();
    };
    const timer = setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", kill);
    options.onStart?.(child.pid, kill);
    const finished = new Promise<void>((finish) => {
      this.current = { exchange, finish };
      inputOf(child, 0).write(exchange.request);
    });
    await whileWaiting(title, finished);
    this.current = null;
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);

    if (timedOut || signal?.aborted || !exchange.hasStarted) this.stop();
    signal?.throwIfAborted();
    if (!timedOut && !exchange.hasStarted) {
      this.cannotStart = isNew;
      return null;
    }
    const durationMs = Math.round(performance.now() - started);
    return { exitCode: timedOut ? null : exchange.exitCode, timedOut, output: exchange.close(), durationMs };
  }

  private start(launch: ReturnType<SandboxLauncher["launch"]>): ChildProcess {
    const child = startProcess(launch);
    if (child.pid !== undefined) inputOf(child, 0).write(launch.initialInput);
    const ended = () => this.running?.child === child && this.stop();
    child.on("error", ended).on("close", ended);
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      if (this.running?.child !== child) return;
      this.current?.exchange.receive(text);
      if (this.current?.exchange.exitCode !== null) this.current?.finish();
    });
    return child;
  }

  private stop(): void {
    if (this.running === null) return;
    const { child } = this.running;
    this.running = null;
    signalGroup(child, "SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
    this.current?.finish();
  }
}
