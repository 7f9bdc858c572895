import type { Config } from "../../config/schema.js";
import { describeOwner } from "../../run/lease.js";
import type { Run } from "../../run/schema.js";
import { stallVerdict } from "../../run/stall.js";
import { cancel, isAtWork, recordFailure } from "../../run/transitions.js";
import { awaitsDispatch, CANCELLED_BY_A_PERSON } from "../close.js";
import { readableRun } from "../dispatch.js";
import type { Host } from "../host.js";
import { stateOf } from "../liveness.js";
import { retryLimits } from "../settings.js";
import { cancelWorkflowRun, revoke } from "../withdraw.js";

/** The second try: what an earlier sweep asked to cancel and is still going is forced. */
async function forceCancels(host: Host, runIds: number[]): Promise<void> {
  if (runIds.length === 0) return;
  for (const run_id of runIds) {
    const state = await stateOf(host, { kind: "workflow", run_id, attempt: 1 });
    if (state !== "ended" && state !== "cancelled") await cancelWorkflowRun(host, run_id, true);
  }
  await host.store.write("Forget cancelled workflow runs", (draft) => {
    draft.queue.cancelling = draft.queue.cancelling.filter((id) => !runIds.includes(id));
    draft.putQueue();
  });
}

async function examine(host: Host, seen: Run, config: Config): Promise<Run | null> {
  const isBetween = awaitsDispatch(seen);
  if (!isAtWork(seen.status) && !isBetween) return null;
  const owner = isBetween ? seen.last_owner : (seen.lease?.owner ?? null);
  const verdict = stallVerdict(seen.lease, owner ? await stateOf(host, owner) : "unknown", new Date());
  if (verdict === "healthy" || (isBetween && verdict !== "cancelled")) return null;

  const who = owner ? `Its ${describeOwner(owner)}` : "Its owner";
  const what =
    verdict === "silent" ? `made no progress for ${config.server.stall_timeout_ms} ms` : "ended without closing it";
  const transition = (run: Run) => {
    // Any write by the owner since it was looked at shows that it is alive after all.
    if (run.status !== seen.status || JSON.stringify(run.lease) !== JSON.stringify(seen.lease)) return false;
    const why = { code: "stalled" as const, message: `The run stalled while ${run.phase}. ${who}, ${what}.` };
    if (verdict === "cancelled") cancel(run, CANCELLED_BY_A_PERSON, new Date());
    else recordFailure(run, why, retryLimits(config), new Date());
    return true;
  };
  return revoke(host, seen.issue_id, verdict === "cancelled" ? "cancel" : "stall", transition, verdict !== "silent");
}

/** The stall detector. It returns the runs that it took from their owners. */
export async function detectStalls(host: Host, config: Config): Promise<Run[]> {
  const view = await host.store.read();
  const queue = await view.queue();
  await forceCancels(host, queue.cancelling);
  const taken: Run[] = [];
  for (const { issue_id: id } of queue.runs) {
    const seen = await readableRun(host, view, id);
    const run = seen && (await examine(host, seen, config));
    if (!run) continue;
    host.log.warn(`${id}: ${run.error}`);
    taken.push(run);
  }
  return taken;
}
