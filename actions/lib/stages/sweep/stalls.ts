import { retryLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import type { Run } from "../../run/schema.js";
import { answerableFor, recordStall, verdictOn } from "../../run/stall.js";
import type { Host } from "../host/host.js";
import { stateOf } from "../host/liveness.js";
import { cancelWorkflowRun, revoke } from "../lifecycle/withdraw.js";

/** The second try: what an earlier sweep asked to cancel and is still going is forced. */
async function forceCancels(host: Host, runIds: number[], runs: Run[]): Promise<void> {
  if (runIds.length === 0) return;
  for (const run_id of runIds) {
    // A re-run keeps its workflow run's id, and may hold a lease by right.
    if (runs.some(({ lease }) => lease?.owner.kind === "workflow" && lease.owner.run_id === run_id)) continue;
    const state = await stateOf(host, { kind: "workflow", run_id, attempt: 1 });
    if (state !== "ended" && state !== "cancelled") await cancelWorkflowRun(host, run_id, true);
  }
  await host.store.write("Forget cancelled workflow runs", (draft) => {
    draft.queue.cancelling = draft.queue.cancelling.filter((id) => !runIds.includes(id));
    draft.putQueue();
  });
}

async function examine(host: Host, seen: Run, config: Config): Promise<Run | null> {
  const owner = answerableFor(seen);
  const verdict = verdictOn(seen, owner ? await stateOf(host, owner) : "unknown", new Date());
  if (verdict === "healthy") return null;

  const limits = { ...retryLimits(config), stall_timeout_ms: config.server.stall_timeout_ms };
  const transition = (run: Run) => {
    // Any write by the owner since it was looked at shows that it is alive after all.
    if (run.status !== seen.status || JSON.stringify(run.lease) !== JSON.stringify(seen.lease)) return false;
    recordStall(run, verdict, limits, new Date());
    return true;
  };
  return revoke(host, seen.issue_id, verdict === "cancelled" ? "cancel" : "stall", transition, verdict !== "silent");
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
  const taken: Run[] = [];
  for (const seen of runs) {
    const run = await examine(host, seen, config);
    if (!run) continue;
    host.log.warn(`${run.issue_id}: ${run.error}`);
    taken.push(run);
  }
  return taken;
}
