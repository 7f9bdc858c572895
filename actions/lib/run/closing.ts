import type { RetryLimits } from "./backoff.js";
import { describeOwner, isHeldBy } from "./lease.js";
import type { Owner, Run } from "./schema.js";
import { cancel, continueLater, recordFailure } from "./transitions.js";

export const OUTCOMES = ["success", "failure", "cancelled"] as const;
/** How the workflow run's jobs ended. */
export type Outcome = (typeof OUTCOMES)[number];

export const CANCELLED_BY_A_PERSON = "A person cancelled the workflow run.";

export function wasLastHeldBy(run: Run, owner: Owner): boolean {
  return run.last_owner !== null && describeOwner(run.last_owner) === describeOwner(owner);
}

/** Between two workflow runs: the last has let go, and nobody has been asked to go on. */
export function awaitsDispatch(run: Run): boolean {
  return run.lease === null && (run.status === "retrying" || run.error_code === "continuing");
}

/** Ends this workflow run's hold. False when its jobs had already let the run go. */
export function letGo(run: Run, owner: Owner, outcome: Outcome, limits: RetryLimits, now: Date): boolean {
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
