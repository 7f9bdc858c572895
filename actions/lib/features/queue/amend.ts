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
 * Changes a run from outside its lease, and keeps its comment true. `change` sees the run as it is at the write, and
 * answers false to leave it; the result is then null.
 */
export async function amend(
  host: Host,
  id: string,
  subject: string,
  change: (run: Run, draft: StateDraft) => Promise<boolean> | boolean,
): Promise<Run | null> {
  let announced = false;
  const { run, changed } = await host.store.write(`${id}: ${subject}`, async (draft) => {
    const run = await draft.view.run(id);
    const before = structuredClone(run);
    if (before === null || run === null || !(await change(run, draft))) return { run, changed: false };
    // Nothing returns to a run that has stopped, so its comment must not depend on surviving the write.
    if (!announced && (hasEnded(run.status) || run.status === "waiting")) {
      announced = true;
      run.comment_id = await showRun(host, run);
    }
    const reason = flushReason(before, run);
    if (reason !== null && (run.status !== "queued" || before.lease !== null)) await flushSnapshot(draft, run, reason);
    draft.putRun(run);
    return { run, changed: true };
  });
  if (run && (changed || announced)) await showWritten(host, run);
  return changed ? run : null;
}

/** The cause is in state before this is called, so the owner's closing job cannot take it for a person's cancel. */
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
 * Takes a run from its owner: first the write that revokes the lease and records why, then the cancel.
 * `transition` answers false to leave the run, and the result is then null.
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
  const revoked = await amend(host, id, subject, async (run, draft) => {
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

/** Cancels a run from outside. Returns null when there is none to cancel. */
export function withdraw(host: Host, id: string, cause: string): Promise<Run | null> {
  return revoke(host, id, "cancel", (run) => {
    if (hasEnded(run.status)) return false;
    cancel(run, cause, new Date());
    return true;
  });
}
