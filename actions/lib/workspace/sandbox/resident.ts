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
  /** `bash` is the descriptor on which bwrap finds a copy of that program. */
  options: (bash: string) => ["--as-pid-1", "--perms", "0111", "--ro-bind-data", bash, PROGRAM],
  argv: [PROGRAM, "--norc", "-c", SCRIPT],
  /** What it is sent first: the variables of every command. */
  greeting(variables: Record<string, string>): string {
    const assignments = Object.entries(variables).map(([name, value]) => shellWord(`${name}=${value}`));
    return `${assignments.join(" ")}\0`;
  },
};

const STATUS_LENGTH = 3;

/** One command's exchange with the supervisor, which puts a mark before its output, and a mark and its status after. */
class Exchange {
  readonly request: string;
  /** Until then, the command has not run. */
  begun = false;
  exitCode: number | null = null;
  private readonly first = randomUUID();
  private readonly last = randomUUID();
  private readonly output = new Output();
  /** The end of what was heard, which may be the start of a mark. */
  private held = "";

  constructor(command: string) {
    const fields = [this.first, this.last, command.replaceAll("\0", "")];
    this.request = `${fields.join("\0")}\0`;
  }

  hear(text: string): void {
    this.held += text;
    if (!this.begun && this.held.includes(this.first)) {
      this.begun = true;
      this.held = this.held.slice(this.held.indexOf(this.first) + this.first.length);
    }
    const endingLength = this.last.length + STATUS_LENGTH;
    const end = this.held.length - endingLength;
    if (end < 0) return;
    this.output.add(this.held.slice(0, end));
    this.held = this.held.slice(end);
    if (!this.held.startsWith(this.last)) return;
    this.exitCode = Number(this.held.slice(this.last.length));
    this.held = "";
  }

  /** All the output, when no more will come. */
  close(): string {
    this.output.add(this.held);
    return this.output.text();
  }
}

/** The sandbox that a command needs. One that was started under another key is replaced. */
interface Need {
  key: string;
  launch: () => Launch & { greeting: string };
}

/** A sandbox that stays up between commands. A time limit or an abort takes it down, and the next command starts one. */
export class Resident {
  private up: { child: ChildProcess; key: string } | null = null;
  private current: { exchange: Exchange; finish: () => void } | null = null;
  private givenUp = false;

  constructor(private readonly until: AbortSignal) {
    until.addEventListener("abort", () => this.takeDown(), { once: true });
  }

  /** Null when the command has not run: the sandbox is in use, or cannot start it. */
  async run(need: Need, command: string, options: CommandOptions): Promise<CommandResult | null> {
    const { timeoutMs, signal, title } = options;
    signal?.throwIfAborted();
    if (this.current || this.givenUp || this.until.aborted) return null;
    const started = performance.now();
    if (this.up?.key !== need.key) this.takeDown();
    const isNew = this.up === null;
    const { child } = (this.up ??= { child: this.start(need.launch()), key: need.key });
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
    const finished = new Promise<void>((finish) => {
      this.current = { exchange, finish };
      inputOf(child, 0).write(exchange.request);
    });
    await whileWaiting(title, finished);
    this.current = null;
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);

    if (timedOut || signal?.aborted || !exchange.begun) this.takeDown();
    signal?.throwIfAborted();
    if (!timedOut && !exchange.begun) {
      this.givenUp = isNew;
      return null;
    }
    const durationMs = Math.round(performance.now() - started);
    return { exitCode: timedOut ? null : exchange.exitCode, timedOut, output: exchange.close(), durationMs };
  }

  private start(launch: ReturnType<Need["launch"]>): ChildProcess {
    const child = startProcess(launch);
    if (child.pid !== undefined) inputOf(child, 0).write(launch.greeting);
    const ended = () => this.up?.child === child && this.takeDown();
    child.on("error", ended).on("close", ended);
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      if (this.up?.child !== child) return;
      this.current?.exchange.hear(text);
      if (this.current?.exchange.exitCode !== null) this.current?.finish();
    });
    return child;
  }

  private takeDown(): void {
    if (this.up === null) return;
    const { child } = this.up;
    this.up = null;
    signalGroup(child, "SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
    this.current?.finish();
  }
}
