import pLimit from "p-limit";
import { Failure } from "../lib/base/failure.js";
import { waitFor } from "../lib/base/waits.js";
import { retryLimits } from "../lib/config/limits.js";
import { priorityAskedBy } from "../lib/features/queue/requests.js";
import { detectStalls } from "../lib/features/sweep/stalls.js";
import { admit } from "../lib/pipeline/admit.js";
import { runInProcess } from "../lib/pipeline/stages.js";
import { describeOwner } from "../lib/run/lease.js";
import { byPriority } from "../lib/run/priority.js";
import type { Run } from "../lib/run/schema.js";
import { hasEnded, retryDelay } from "../lib/run/transitions.js";
import { requireModels } from "../lib/runtime/settings.js";
import type { WorkItem } from "./sources.js";

const SLOT_POLL_MS = 2000;

export interface RunItemOptions {
  /** Whether to wait for a run that a full queue or an outage holds back. Otherwise it is left queued. */
  waits: boolean;
  /** Called for each run that this process has taken as far as it goes. */
  after?: (run: Run) => Promise<Run>;
}

/** Throws if a model key or the sandbox is missing. Call it before anything is written. */
export async function requireReadiness({ host, settings }: Pick<WorkItem, "host" | "settings">): Promise<void> {
  requireModels(host, settings.config);
  await host.machine.sandbox(settings.config);
}

/** Takes one issue through every stage in this process, until it ends or has to wait. */
export async function runToEnd({ host, settings, request }: WorkItem, { waits }: RunItemOptions): Promise<Run> {
  const { config } = settings;
  const limits = retryLimits(config);
  for (let next = request, outageRetries = 0; ;) {
    const taken = await admit(host, next, settings);
    const { issue_id: id, status, lease } = taken.run;
    if (taken.claim === null && hasEnded(status)) host.log.info(`${id}: skipped, since it is ${status} and unchanged`);
    else if (taken.claim === null && lease) host.log.warn(`${id} is held by ${describeOwner(lease.owner)}.`);
    const run = await runInProcess(host, taken, next, settings);
    if (!waits || run.status !== "queued") return run;

    if (run.error_code === "slot") {
      await waitFor(Math.min(SLOT_POLL_MS, config.server.poll_interval_ms), host.signal);
      // A dead process may still be holding the slot.
      await detectStalls(host, config);
    } else if (run.error_code === "outage" && ++outageRetries <= limits.max_retries) {
      host.log.warn(`${id}: ${run.error}`);
      await waitFor(retryDelay(outageRetries, limits), host.signal);
    } else {
      return run;
    }
    if (host.signal.aborted) return run;
    next = { ...request, authority: run.error_code === "outage" ? "end_waiting" : "resume" };
  }
}

export function problemOf({ request }: WorkItem, error: unknown): string {
  return `${request.issue.id}: ${error instanceof Failure ? error.message : (error as Error).stack}`;
}

/** Runs the items side by side, the most urgent first. One that cannot be run is a problem, and the others go on. */
export async function runAll(items: WorkItem[], options: RunItemOptions): Promise<{ runs: Run[]; problems: string[] }> {
  for (const item of items) await requireReadiness(item);
  const problems: string[] = [];
  const inOrder = items
    .map((item) => ({ ...item, priority: priorityAskedBy(item.request, item.settings.config) }))
    .sort(byPriority);
  const runs = await pLimit(items[0]?.settings.config.server.max_concurrent ?? 1).map(inOrder, async (item) => {
    let run: Run | null = null;
    try {
      run = item.host.signal.aborted ? null : await runToEnd(item, options);
      return run && options.after ? await options.after(run) : run;
    } catch (error) {
      if (error instanceof Failure && error.code === "config" && items.length === 1) throw error;
      problems.push(problemOf(item, error));
      item.host.log.error(problemOf(item, error));
      return run;
    }
  });
  return { runs: runs.filter((run) => run !== null), problems };
}
