import { Failure } from "../../base/failure.js";
import { retryLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import { describeOwner, hasExpired } from "../../run/lease.js";
import type { Lease, Owner, Run } from "../../run/schema.js";
import { awaitsDispatch, CANCELLED_BY_A_PERSON } from "../../run/slots.js";
import { cancel, continueLater, isAtWork, recordFailure, type RetryLimits } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { ownerState, whyStopped, type OwnerState } from "../../runtime/liveness.js";
import { revoke, tryCancelWorkflowRun } from "../queue/amend.js";

type RunHealth = "healthy" | "abandoned" | "silent" | "cancelled" | "timed_out";
type OwnerFate = OwnerState | "timed_out";

/** Progress renews a lease, so an expired lease means no progress for `stall_timeout_ms`. */
function leaseHealth(lease: Lease | null, owner: OwnerFate, now: Date): RunHealth {
  if (owner === "cancelled" || owner === "timed_out") return owner;
  if (lease === null || owner === "ended") return "abandoned";
  if (owner === "queued") return "healthy";
  return hasExpired(lease.expires_at, now) ? "silent" : "healthy";
}

/** The owner whose liveness decides whether the run has stalled. */
export function responsibleOwner(run: Run): Owner | null {
  if (awaitsDispatch(run)) return run.last_owner;
  return isAtWork(run.status) ? (run.lease?.owner ?? null) : null;
}

/** A run cannot stall between two workflow runs, but a person can still cancel the workflow run that released it. */
export function healthOf(run: Run, owner: OwnerFate, now: Date): RunHealth {
  if (isAtWork(run.status)) return leaseHealth(run.lease, owner, now);
  return awaitsDispatch(run) && owner === "cancelled" ? "cancelled" : "healthy";
}

export function recordStall(
  run: Run,
  health: Exclude<RunHealth, "healthy">,
  limits: RetryLimits & { stall_timeout_ms: number },
  now: Date,
): void {
  if (health === "cancelled") return cancel(run, CANCELLED_BY_A_PERSON, now);
  if (health === "timed_out") return continueLater(run, limits, now);
  const who = run.lease ? `Its ${describeOwner(run.lease.owner)},` : "Its owner";
  const what = health === "silent" ? `made no progress for ${limits.stall_timeout_ms} ms` : "ended without closing it";
  recordFailure(run, { code: "stalled", message: `The run stalled while ${run.phase}. ${who} ${what}.` }, limits, now);
}

/** Force-cancels the workflow runs that are still going after an earlier request to cancel them. */
async function forceCancels(
  host: Pick<Host, "store" | "github" | "log">,
  runIds: number[],
  runs: Run[],
): Promise<void> {
  if (runIds.length === 0) return;
  for (const run_id of runIds) {
    // A re-run keeps the workflow run's id, and may legitimately hold a lease.
    if (runs.some(({ lease }) => lease?.owner.kind === "workflow" && lease.owner.run_id === run_id)) continue;
    const state = await ownerState(host, { kind: "workflow", run_id, attempt: 1 });
    if (state !== "ended" && state !== "cancelled") await tryCancelWorkflowRun(host, run_id, true);
  }
  await host.store.write("Forget cancelled workflow runs", (draft) => {
    draft.queue.cancelling = draft.queue.cancelling.filter((id) => !runIds.includes(id));
    draft.putQueue();
  });
}

/** Null when GitHub is failing: a guess would either end the run or overrule a person, so it waits for the next sweep. */
async function fateOf(host: Pick<Host, "github" | "log">, owner: Owner | null): Promise<OwnerFate | null> {
  if (owner === null) return "unknown";
  const state = await ownerState(host, owner);
  if (state !== "cancelled") return state;
  try {
    const reason = (await whyStopped(host, owner)) ?? "cancelled";
    return reason === "no_runner" ? "ended" : reason;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(error.message);
    return null;
  }
}

async function revokeIfStalled(host: Host, seen: Run, config: Config): Promise<Run | null> {
  const fate = await fateOf(host, responsibleOwner(seen));
  const health = fate && healthOf(seen, fate, new Date());
  if (health === null || health === "healthy") return null;

  const limits = { ...retryLimits(config), stall_timeout_ms: config.server.stall_timeout_ms };
  const transition = (run: Run) => {
    // If the owner has written since the run was read, it is alive after all.
    if (run.status !== seen.status || JSON.stringify(run.lease) !== JSON.stringify(seen.lease)) return false;
    recordStall(run, health, limits, new Date());
    return true;
  };
  return revoke(host, seen.issue_id, health === "cancelled" ? "cancel" : "stall", transition, health !== "silent");
}

/** The stall detector. It returns the runs that it took from their owners. */
export async function detectStalls(host: Host, config: Config): Promise<Run[]> {
  const view = await host.store.read();
  const queue = await view.queue();
  const runs: Run[] = [];
  for (const { issue_id: id } of queue.runs) {
    const run = await view.readableRun(id);
    if (run) runs.push(run);
  }
  await forceCancels(host, queue.cancelling, runs);
  const revoked: Run[] = [];
  for (const seen of runs) {
    const run = await revokeIfStalled(host, seen, config);
    if (!run) continue;
    host.log.warn(`${run.issue_id}: ${run.error}`);
    revoked.push(run);
  }
  return revoked;
}
