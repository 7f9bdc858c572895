import { describeOwner, hasExpired } from "./lease.js";
import type { Lease, Owner, Run } from "./schema.js";
import { awaitsDispatch, CANCELLED_BY_A_PERSON } from "./slots.js";
import { cancel, isAtWork, recordFailure, type RetryLimits } from "./transitions.js";

/** What could be found out about a lease's owner. */
export type OwnerState = "queued" | "alive" | "unknown" | "ended" | "cancelled";

export type StallVerdict = "healthy" | "abandoned" | "silent" | "cancelled";

/** Progress renews a lease, so one that has run out has seen none for `stall_timeout_ms`. */
function stallVerdict(lease: Lease | null, owner: OwnerState, now: Date): StallVerdict {
  if (owner === "cancelled") return "cancelled";
  if (lease === null || owner === "ended") return "abandoned";
  if (owner === "queued") return "healthy";
  return hasExpired(lease.expires_at, now) ? "silent" : "healthy";
}

/** Whose state decides whether the run has stalled. */
export function answerableFor(run: Run): Owner | null {
  if (awaitsDispatch(run)) return run.last_owner;
  return isAtWork(run.status) ? (run.lease?.owner ?? null) : null;
}

/** Between two workflow runs nothing can stall, but a person can still cancel the one that has let go. */
export function verdictOn(run: Run, owner: OwnerState, now: Date): StallVerdict {
  if (isAtWork(run.status)) return stallVerdict(run.lease, owner, now);
  return awaitsDispatch(run) && owner === "cancelled" ? "cancelled" : "healthy";
}

export function recordStall(
  run: Run,
  verdict: Exclude<StallVerdict, "healthy">,
  limits: RetryLimits & { stall_timeout_ms: number },
  now: Date,
): void {
  if (verdict === "cancelled") return cancel(run, CANCELLED_BY_A_PERSON, now);
  const who = run.lease ? `Its ${describeOwner(run.lease.owner)},` : "Its owner";
  const what = verdict === "silent" ? `made no progress for ${limits.stall_timeout_ms} ms` : "ended without closing it";
  recordFailure(run, { code: "stalled", message: `The run stalled while ${run.phase}. ${who} ${what}.` }, limits, now);
}
