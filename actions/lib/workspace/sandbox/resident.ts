import type { ChildProcess } from "node:child_process";
import { whileWaiting } from "../../base/waits.js";
import type { CommandOptions, CommandResult } from "../workbench.js";
import { Exchange } from "./exchange.js";
import { inputOf, LONGEST_TIMER_MS, signalGroup, start, type Launch } from "./supervise.js";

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
    const child = start(launch);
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
