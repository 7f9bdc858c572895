import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { ageLocalSnapshots, ageSnapshots } from "../../memory/ageing.js";
import { packMemory } from "../../memory/packed.js";
import { keepsFailedFix } from "../../run/follow-up.js";
import { runIdOfWorkBranch, WORK_PREFIX } from "../../run/names.js";
import { chooseProbe, dueRuns } from "../../run/queue.js";
import { archiveOldRuns } from "../../state/archive.js";
import type { StateDraft } from "../../state/draft.js";
import type { Host } from "../host/host.js";
import { sendUnsent } from "../memory/move.js";

/** As the probe, a run that this sweep cannot start would keep the whole queue paused. */
async function unstartableRuns(host: Host, draft: StateDraft, now: Date): Promise<string[]> {
  const ids: string[] = [];
  for (const { issue_id: id } of dueRuns(draft.queue, now)) {
    const run = await draft.view.readableRun(id);
    if (run === null || (run.issue_number === null && host.workflow !== null)) ids.push(id);
  }
  return ids;
}

/** The upkeep of the queue and the snapshots, in one write, and in none when there is nothing to do. Returns the runs archived. */
export function tendQueue(host: Host): Promise<string[]> {
  return host.store.write("Sweep", async (draft) => {
    const now = new Date();
    const archived = await archiveOldRuns(draft, now);
    for (const id of archived) await packMemory(draft, id);
    if (draft.queue.outage && chooseProbe(draft.queue, now, await unstartableRuns(host, draft, now))) draft.putQueue();
    await ageSnapshots(draft, now);
    return archived;
  });
}

/** The part of memory's upkeep that is outside the state branch. With no config, no record is sent. */
export async function tendMemory(host: Host, config: Config | null): Promise<void> {
  if (config) await sendUnsent(host, config);
  if (host.home === null) return;
  await ageLocalSnapshots(host.home.own, new Date()).catch((error: unknown) =>
    host.log.warn(`The local snapshots are left as they are. ${messageOf(error)}`),
  );
}

/** Work is kept until its run has succeeded or is archived. */
export async function removeOrphanBranches(host: Host): Promise<string[]> {
  // Listed before state is read, and deleted only at the tip that was listed, so a run that starts meanwhile is safe.
  const branches = await host.branches.list(WORK_PREFIX);
  if (branches.length === 0) return [];
  const view = await host.store.read();
  const removed: string[] = [];
  for (const { branch, tip } of branches) {
    const id = runIdOfWorkBranch(branch);
    try {
      const run = id === null ? null : await view.run(id);
      const isOrphan = id !== null && (run === null || (run.status === "succeeded" && !keepsFailedFix(run)));
      if (isOrphan && (await host.branches.move([{ branch, from: tip, to: null }])).outcome === "moved")
        removed.push(branch);
    } catch (error) {
      host.log.warn(`${branch} is left as it is. ${messageOf(error)}`);
    }
  }
  return removed;
}
