import { flushReason } from "../../memory/snapshot.js";
import type { Run } from "../../run/schema.js";
import { hasEnded } from "../../run/transitions.js";
import type { StateDraft } from "../../state/draft.js";
import type { Host } from "../host/host.js";
import { flushSnapshot } from "../memory/flush.js";
import { showRun, showWritten } from "./progress.js";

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
