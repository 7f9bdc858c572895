import { randomUUID } from "node:crypto";
import { Failure, messageOf } from "../../base/failure.js";
import { waitUntil } from "../../base/waits.js";
import { queueLimits, retryLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import { isLocal, issueInputOf } from "../../run/names.js";
import { dueRuns, findHold } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { reserveSlot } from "../../run/slots.js";
import { recordFailure } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { StateDraft } from "../../state/draft.js";
import { amendRun } from "./amend.js";
import { refreshOrder } from "./order.js";

/** A longer delay is left to the next sweep, rather than paid for in runner minutes. */
const LONGEST_WAIT_MS = 5 * 60_000;

/** Sleeps through short retry delays, since no workflow schedule fires that soon. */
export async function waitForRetries(
  host: Pick<Host, "log" | "signal">,
  runs: { next_retry_at: string | null }[],
): Promise<void> {
  const delayOf = (time: string) => Date.parse(time) - Date.now();
  const times = runs.flatMap(({ next_retry_at }) => next_retry_at ?? []);
  const last = times
    .filter((time) => delayOf(time) > 0 && delayOf(time) <= LONGEST_WAIT_MS)
    .sort()
    .at(-1);
  if (last === undefined) return;
  host.log.info(`Waiting ${Math.ceil(delayOf(last) / 1000)} s for the next attempt.`);
  await waitUntil(last, host.signal);
}

async function reserveSlots(ownWorkflow: string | null, draft: StateDraft, config: Config) {
  const now = new Date();
  const reserved: { run: Run; workflow: string }[] = [];
  for (const { issue_id: id } of dueRuns(draft.queue, now)) {
    if (findHold(id, draft.queue, queueLimits(config), now)) continue;
    const run = await draft.view.readableRun(id);
    const workflow = run?.workflow ?? ownWorkflow;
    if (!run || isLocal(run) || workflow === null || !["queued", "retrying"].includes(run.status)) continue;
    reserveSlot(run, randomUUID(), now);
    draft.putRun(run);
    reserved.push({ run, workflow });
  }
  return reserved;
}

/**
 * Puts the queue in order, and starts the runs that are due in the slots that are free. Each slot is reserved before its
 * dispatch. Local runs are left for the caller to start.
 */
export async function dispatchDue(host: Host, config: Config): Promise<string[]> {
  const { github } = host;
  await refreshOrder(host, config);
  if (github === null) return [];
  const reserved = await host.store.write("Reserve slots", (draft) =>
    reserveSlots(host.worker.workflow, draft, config),
  );
  const dispatched: string[] = [];
  for (const { run, workflow } of reserved) {
    try {
      await github.dispatch(workflow, await host.repo.defaultBranch(), { issue: issueInputOf(run) });
      host.log.info(`${run.issue_id}: dispatched`);
      dispatched.push(run.issue_id);
    } catch (error) {
      host.log.warn(`Could not dispatch ${run.issue_id}: ${messageOf(error)}`);
      if (!(error instanceof Failure) || error.code !== "setting") continue;
      await amendRun(host, run.issue_id, "wait", (stored) => {
        const isStillReserved = stored.lease?.claim === run.lease?.claim;
        if (isStillReserved) recordFailure(stored, error, retryLimits(config), new Date());
        return isStillReserved;
      });
    }
  }
  return dispatched;
}
