import { hurryTransfers } from "../git/transfer-limits.js";
import type { Hold } from "../run/queue.js";
import type { Host } from "./host.js";

/** Work stops, and is saved, for a reason that is no fault of the run's. */
export class Interruption extends Error {
  constructor(readonly reason: "signal" | "time_limit") {
    super(reason === "signal" ? "Stopped by a signal." : "The job's time limit is near.");
  }
}

/** The run goes back in the queue, and uses no attempt. */
export class RunHeld extends Error {
  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}

/** A role's provider stayed down through all of one call's tries. */
export class ProviderDown extends Error {
  constructor(
    readonly role: string,
    message: string,
  ) {
    super(message);
  }
}

export function wasSignalled({ signal }: Pick<Host, "signal">): boolean {
  return signal.reason instanceof Interruption && signal.reason.reason === "signal";
}

/** Aborts on SIGINT or SIGTERM, and stays listening: the work has to be saved before the process ends. */
export function abortOnSignals(controller: AbortController): void {
  for (const name of ["SIGINT", "SIGTERM"])
    process.on(name, hurryTransfers).on(name, () => controller.abort(new Interruption("signal")));
}
