import { holdBlocked } from "./blocking.js";
import { describeOwner, hasExpired, isHeldBy, newLease } from "./lease.js";
import { findHold, holdsSlot, slotHold, type Queue, type QueueLimits } from "./queue.js";
import type { Lease, Owner, Run } from "./schema.js";
import { cancel, continueLater, enqueue, recordFailure, startWork, type RetryLimits } from "./transitions.js";

/** A dispatch that has not started after this long is sent again. If it was only late, it finds nothing to do. */
const RESERVATION_MS = 15 * 60_000;

/** Puts the run to work under `lease`, or queues it when it cannot start now. False when nothing changed. */
export function startOrQueue(run: Run, lease: Lease, queue: Queue, limits: QueueLimits, now: Date): boolean {
  if (run.blocked_by.length > 0) return holdBlocked(run, queue, now);
  // A lease that ran out while the job was queued at GitHub has given its slot up.
  const hasSlot = run.lease !== null && isHeldBy(run.lease, lease.owner) && !hasExpired(run.lease.expires_at, now);
  const hold = hasSlot ? null : findHold(run.issue_id, queue, limits, now);
  if (hold && run.error_code === hold.cause && run.lease === null) return false;
  if (hold) enqueue(run, hold.cause, hold.message, now);
  else startWork(run, lease, now);
  return true;
}

export function reserveSlot(run: Run, token: string, now: Date): void {
  enqueue(run, "dispatched", "A workflow run has been dispatched for it.", now);
  run.lease = newLease({ kind: "reservation", token }, token, now, RESERVATION_MS);
}

/** A job that wakes after its lease ran out goes on only if a slot is still free. True when it was queued instead. */
export function queueIfSlotLost(run: Run, queue: Queue, limits: QueueLimits, now: Date): boolean {
  const hasSlot = queue.runs.some((entry) => entry.issue_id === run.issue_id && holdsSlot(entry, now));
  const hold = run.lease === null || hasSlot ? null : slotHold(run.issue_id, queue, limits, now);
  if (hold) enqueue(run, hold.cause, hold.message, now);
  return hold !== null;
}

export const JOBS_RESULTS = ["success", "failure", "cancelled"] as const;
/** How the workflow run's jobs ended. */
export type JobsResult = (typeof JOBS_RESULTS)[number];

export const CANCELLED_BY_A_PERSON = "A person cancelled the workflow run.";

export function wasLastHeldBy(run: Run, owner: Owner): boolean {
  return run.last_owner !== null && describeOwner(run.last_owner) === describeOwner(owner);
}

/** The run is between two workflow runs: the last one has released it, and the next has not been dispatched. */
export function awaitsDispatch(run: Run): boolean {
  return run.lease === null && (run.status === "retrying" || run.error_code === "continuing");
}

/** Releases the run after the workflow run's jobs have ended. False when they had already released it. */
export function releaseAfterJobs(run: Run, owner: Owner, outcome: JobsResult, limits: RetryLimits, now: Date): boolean {
  const isHeld = isHeldBy(run.lease, owner);
  if (outcome === "cancelled" && (isHeld || (awaitsDispatch(run) && wasLastHeldBy(run, owner)))) {
    cancel(run, CANCELLED_BY_A_PERSON, now);
  } else if (!isHeld) {
    return false;
  } else if (outcome === "success") {
    continueLater(run, limits, now);
  } else {
    recordFailure(run, { code: "crash", message: `A job died while ${run.phase}.` }, limits, now);
  }
  return true;
}
