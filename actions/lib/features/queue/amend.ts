import { messageOf } from "../../base/failure.js";
import type { Run } from "../../run/schema.js";
import { cancel, hasEnded } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { showRun, showWritten } from "../../runtime/progress.js";
import type { StateDraft } from "../../state/draft.js";
import { sayCancelled } from "../follow-up/answer.js";
import { flushReason } from "../memory/snapshot.js";
import { flushIfStopped, flushSnapshot } from "../memory/write.js";

/**
 * Changes a run without holding its lease, and updates its progress comment. `change` gets the run as it is at the
 * moment of the write. If `change` returns false, the run is left alone and the result is null.
 */
export async function amendRun(
  host: Host,
  id: string,
  subject: string,
  change: (run: Run, draft: StateDraft) => Promise<boolean> | boolean,
): Promise<Run | null> {
  let isShown = false;
  const { run, changed } = await host.store.write(`${id}: ${subject}`, async (draft) => {
    const run = await draft.view.run(id);
    const before = structuredClone(run);
    if (before === null || run === null || !(await change(run, draft))) return { run, changed: false };
    // No later job revisits a stopped run, so update its comment first, in case this process dies after the write.
    if (!isShown && (hasEnded(run.status) || run.status === "waiting")) {
      isShown = true;
      run.comment_id = await showRun(host, run);
    }
    const reason = flushReason(before, run);
    if (reason !== null && (run.status !== "queued" || before.lease !== null)) await flushSnapshot(draft, run, reason);
    draft.putRun(run);
    return { run, changed: true };
  });
  if (run && (changed || isShown)) await showWritten(host, run);
  return changed ? run : null;
}

/** Record the cause in state first, so that the owner's closing job does not mistake this for a person's cancel. */
export async function tryCancelWorkflowRun(
  host: Pick<Host, "github" | "log">,
  runId: number,
  force: boolean,
): Promise<void> {
  try {
    await host.github?.cancelWorkflowRun(runId, force);
  } catch (error) {
    host.log.warn(`Could not cancel workflow run ${runId}; it can write nothing more. ${messageOf(error)}`);
  }
}

/**
 * Takes a run from its owner: one write revokes the lease and records why, and then the workflow run is cancelled. If
 * `transition` returns false, the run is left alone and the result is null.
 */
export async function revoke(
  host: Host,
  id: string,
  subject: string,
  transition: (run: Run) => boolean,
  ownerHasEnded = false,
) {
  let toCancel: number | undefined;
  let cycle: number | undefined;
  const revoked = await amendRun(host, id, subject, async (run, draft) => {
    const { queue } = draft;
    const owner = run.lease?.owner;
    cycle = run.follow.current?.cycle;
    if (!transition(run)) return false;
    run.last_owner = null;
    toCancel = owner?.kind === "workflow" && !ownerHasEnded ? owner.run_id : undefined;
    if (toCancel !== undefined) queue.cancelling = [...new Set([...queue.cancelling, toCancel])];
    await flushIfStopped(draft, run);
    return true;
  });
  if (revoked && toCancel !== undefined) await tryCancelWorkflowRun(host, toCancel, false);
  if (revoked && cycle !== undefined && revoked.follow.current === null) await sayCancelled(host, revoked, cycle);
  return revoked;
}

/** Cancels a run without holding its lease. Returns null when there is no run to cancel. */
export function withdraw(host: Host, id: string, cause: string): Promise<Run | null> {
  return revoke(host, id, "cancel", (run) => {
    if (hasEnded(run.status)) return false;
    cancel(run, cause, new Date());
    return true;
  });
}
