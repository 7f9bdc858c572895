import pLimit from "p-limit";
import { Failure } from "../lib/base/failure.js";
import { waitFor } from "../lib/base/waits.js";
import { retryLimits } from "../lib/config/limits.js";
import { detectStalls } from "../lib/features/sweep/stalls.js";
import { admit } from "../lib/pipeline/admit.js";
import { drive } from "../lib/pipeline/stages.js";
import { describeOwner } from "../lib/run/lease.js";
import type { Run } from "../lib/run/schema.js";
import { hasEnded, retryDelay } from "../lib/run/transitions.js";
import { requireModels } from "../lib/runtime/settings.js";
import type { Order } from "./sources.js";

const SLOT_POLL_MS = 2000;

export interface Manner {
  /** Whether a run that is held by a full queue or by an outage is waited for, or left queued. */
  waits: boolean;
  /** Called for each run that this process has taken as far as it goes. */
  after?: (run: Run) => Promise<Run>;
}

/** A missing key or sandbox is found before anything is written. */
export async function requireReadiness({ host, settings }: Pick<Order, "host" | "settings">): Promise<void> {
  requireModels(host, settings.config);
  await host.machine.sandbox(settings.config);
}

export async function runToEnd({ host, settings, request }: Order, { waits }: Manner): Promise<Run> {
  const { config } = settings;
  const limits = retryLimits(config);
  for (let next = request, probes = 0; ;) {
    const taken = await admit(host, next, settings);
    const { issue_id: id, status, lease } = taken.run;
    if (taken.claim === null && hasEnded(status)) host.log.info(`${id}: skipped, since it is ${status} and unchanged`);
    else if (taken.claim === null && lease) host.log.warn(`${id} is held by ${describeOwner(lease.owner)}.`);
    const run = await drive(host, taken, next, settings);
    if (!waits || run.status !== "queued") return run;

    if (run.error_code === "slot") {
      await waitFor(Math.min(SLOT_POLL_MS, config.server.poll_interval_ms), host.signal);
      // The slot may be a dead process's.
      await detectStalls(host, config);
    } else if (run.error_code === "outage" && ++probes <= limits.max_retries) {
      host.log.warn(`${id}: ${run.error}`);
      await waitFor(retryDelay(probes, limits), host.signal);
    } else {
      return run;
    }
    if (host.signal.aborted) return run;
    next = { ...request, authority: run.error_code === "outage" ? "end_waiting" : "resume" };
  }
}

export function problemOf({ request }: Order, error: unknown): string {
  return `${request.issue.id}: ${error instanceof Failure ? error.message : (error as Error).stack}`;
}

/** Runs the orders side by side. One that cannot be run is a problem of its own, and stops no other. */
export async function runAll(orders: Order[], manner: Manner): Promise<{ runs: Run[]; problems: string[] }> {
  for (const order of orders) await requireReadiness(order);
  const problems: string[] = [];
  const runs = await pLimit(orders[0]?.settings.config.server.max_concurrent ?? 1).map(orders, async (order) => {
    let run: Run | null = null;
    try {
      run = order.host.signal.aborted ? null : await runToEnd(order, manner);
      return run && manner.after ? await manner.after(run) : run;
    } catch (error) {
      if (error instanceof Failure && error.code === "config" && orders.length === 1) throw error;
      problems.push(problemOf(order, error));
      order.host.log.error(problemOf(order, error));
      return run;
    }
  });
  return { runs: runs.filter((run) => run !== null), problems };
}
