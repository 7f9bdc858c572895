import type { Sandbox } from "../../workspace/sandbox/sandbox.js";

/** Calls `beat` once an interval, but only while the work shows progress: a stalled job lets its lease run out. */
export class Heartbeat {
  private progressed = false;
  private commands = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(intervalMs: number, beat: () => void) {
    this.timer = setInterval(() => {
      if (this.progressed || this.commands > 0) beat();
      this.progressed = false;
    }, intervalMs).unref();
  }

  progress(): void {
    this.progressed = true;
  }

  /** A command has a time limit of its own, so while one runs the job is slow, not stalled. */
  watching(sandbox: Sandbox): Sandbox {
    return {
      confined: sandbox.confined,
      paths: (jail) => sandbox.paths(jail),
      run: (...args) => this.during(sandbox.run(...args)),
    };
  }

  during<Result>(command: Promise<Result>): Promise<Result> {
    this.commands += 1;
    return command.finally(() => {
      this.commands -= 1;
      this.progress();
    });
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
