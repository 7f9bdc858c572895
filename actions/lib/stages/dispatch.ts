import { randomUUID } from "node:crypto";
import type { Config } from "../config/schema.js";
import { Failure, messageOf } from "../run/failure.js";
import { newLease } from "../run/lease.js";
import { dueRuns, holdOn } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { enqueue, recordFailure } from "../run/transitions.js";
import type { StateDraft } from "../state/draft.js";
import { stored } from "./admit.js";
import type { Host } from "./host.js";
import { showRun } from "./progress.js";
import { queueLimits, retryLimits } from "./settings.js";

/** A dispatch that got lost is made again after this long. One that was only late finds nothing to do. */
const RESERVATION_MS = 15 * 60_000;

async function reserveSlots(draft: StateDraft, config: Config): Promise<Run[]> {
  const now = new Date();
  const reserved: Run[] = [];
  for (const { issue_id: id } of dueRuns(draft.queue, now)) {
    if (holdOn(id, draft.queue, queueLimits(config), now)) break;
    const run = await stored(draft, id);
    if (run.issue_number === null) continue;
    const token = randomUUID();
    enqueue(run, "continuing", "A workflow run has been dispatched for it.", now);
    run.lease = newLease({ kind: "reservation", token }, token, now, RESERVATION_MS);
    draft.putRun(run);
    reserved.push(run);
  }
  return reserved;
}

async function waitForSetting(host: Host, config: Config, reserved: Run, why: Failure): Promise<void> {
  const waiting = await host.store.write(`${reserved.issue_id}: wait`, async (draft) => {
    const run = await stored(draft, reserved.issue_id);
    if (run.lease?.claim !== reserved.lease?.claim) return null;
    recordFailure(run, why, retryLimits(config), new Date());
    draft.putRun(run);
    return run;
  });
  if (waiting) await showRun(host, waiting);
}

/** Starts the runs that are due, oldest first, in the slots that are free. Each slot is reserved before its dispatch. */
export async function dispatchDue(host: Host, config: Config): Promise<void> {
  const { github, workflow } = host;
  if (github === null || workflow === null) return;
  for (const run of await host.store.write("Reserve slots", (draft) => reserveSlots(draft, config))) {
    try {
      await github.dispatch(run.workflow ?? workflow, await host.defaultBranch(), { issue: String(run.issue_number) });
      host.log.info(`${run.issue_id}: dispatched`);
    } catch (error) {
      host.log.warn(`Could not dispatch ${run.issue_id}: ${messageOf(error)}`);
      if (error instanceof Failure && error.code === "setting") await waitForSetting(host, config, run, error);
    }
  }
}
