import { Failure, messageOf } from "../../base/failure.js";
import { queueLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import { logText } from "../../report/escape.js";
import { keepsFailedFix } from "../../run/follow-up.js";
import { isLocal, runIdOfWorkBranch, WORK_PREFIX } from "../../run/names.js";
import { chooseProbe, dueRuns, findHold } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { enqueue } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { sendOwedUpdates } from "../../runtime/item-updates.js";
import { showRun } from "../../runtime/progress.js";
import type { Settings } from "../../runtime/settings.js";
import { watchedIssues, whyWithdrawn } from "../../runtime/trackers.js";
import { archiveOldRuns } from "../../state/archive.js";
import type { StateDraft } from "../../state/draft.js";
import { pollCommands } from "../commands/polled.js";
import { openOwedSubIssues } from "../commands/split.js";
import { followPulls, type Followed } from "../follow-up/watch.js";
import { ageLocalSnapshots, ageSnapshots, packMemory } from "../memory/storage.js";
import { sendUnsent } from "../memory/transfer.js";
import { withdraw } from "../queue/amend.js";
import { admitDeferred } from "../queue/deferred.js";
import { dispatchDue, waitForRetries } from "../queue/dispatch.js";
import { admissionOf, admitToQueue, readyRequests } from "../queue/requests.js";

interface MissedEvents {
  cancelled: string[];
  picked_up: string[];
}

/** Makes up for events that never arrived: cancels the runs of withdrawn issues, and queues labelled issues. */
async function handleMissedEvents(host: Host, settings: Settings, takesItems: boolean): Promise<MissedEvents> {
  const { config } = settings;
  const view = await host.store.read();
  const watched = takesItems ? await watchedIssues(host, config) : { issues: [], problems: [] };
  for (const problem of watched.problems) host.log.warn(problem);
  const own = host.github ? (await host.tracker.ready(config.tracker)).issues : [];
  const labelled = [...own, ...watched.issues];

  const cancelled: string[] = [];
  for (const { issue_id: id } of (await view.queue()).runs) {
    const run = labelled.some((issue) => issue.id === id) ? null : await view.readableRun(id);
    if (!run || isLocal(run)) continue;
    // People often remove the label once the pull request is open, and a follow-up does not need the label.
    const needsLabel = run.trigger === "label" && run.follow.current === null;
    const cause = await whyWithdrawn(host, config, run, { needsLabel });
    if (cause !== null && (await withdraw(host, id, cause))) cancelled.push(id);
  }

  const picked_up = await admitDeferred(host, settings);
  for (const { request, run } of await readyRequests(host, labelled, config, "adopt_edits")) {
    const needsStart =
      request.authority === "try_again" || admissionOf(run, request.issue, request.authority, new Date()) === "start";
    if (needsStart && (await admitToQueue(host, request, settings))) picked_up.push(request.issue.id);
  }
  return { cancelled, picked_up };
}

/** A run that was queued for a slot may by now wait for a provider or for tomorrow, and its comment must say so. */
async function updateHoldReasons(host: Host, config: Config): Promise<void> {
  if (dueRuns(await (await host.store.lastSeen()).queue(), new Date()).length === 0) return;
  const updated = await host.store.write("Say why runs wait", async (draft) => {
    const now = new Date();
    const runs: Run[] = [];
    for (const { issue_id: id } of dueRuns(draft.queue, now)) {
      const hold = findHold(id, draft.queue, queueLimits(config), now);
      const run = hold && (await draft.view.readableRun(id));
      if (!hold || run?.status !== "queued" || run.error_code === hold.cause) continue;
      enqueue(run, hold.cause, hold.message, now);
      draft.putRun(run);
      runs.push(run);
    }
    return runs;
  });
  for (const run of updated) await showRun(host, run);
}

/** The due runs that this sweep cannot start. Choosing one to probe an outage would keep the queue paused. */
async function unstartableRuns(host: Pick<Host, "worker">, draft: StateDraft, now: Date): Promise<string[]> {
  const ids: string[] = [];
  for (const { issue_id: id } of dueRuns(draft.queue, now)) {
    const run = await draft.view.readableRun(id);
    if (run === null || (isLocal(run) && host.worker.workflow !== null)) ids.push(id);
  }
  return ids;
}

/** Maintains the queue and the snapshots, in at most one write. Returns the ids of the runs that it archived. */
function maintainQueue(host: Pick<Host, "worker" | "store">): Promise<string[]> {
  return host.store.write("Sweep", async (draft) => {
    const now = new Date();
    const archived = await archiveOldRuns(draft, now);
    for (const id of archived) await packMemory(draft, id);
    if (draft.queue.outage && chooseProbe(draft.queue, now, await unstartableRuns(host, draft, now))) draft.putQueue();
    await ageSnapshots(draft, now);
    return archived;
  });
}

/** Maintains the memory that is stored outside the state branch. Without a config, no journal record is sent. */
async function maintainMemory(host: Host, config: Config | null): Promise<void> {
  if (config) await sendUnsent(host, config);
  if (host.machine.home === null) return;
  await ageLocalSnapshots(host.machine.home.own, new Date()).catch((error: unknown) =>
    host.log.warn(`The local snapshots are left as they are. ${messageOf(error)}`),
  );
}

/** Deletes the work branches of runs that have succeeded or been archived. */
async function removeOrphanBranches(host: Pick<Host, "repo" | "store" | "log">): Promise<string[]> {
  // Branches are listed before state is read, and deleted only at the listed tip, so a run that starts meanwhile is
  // safe.
  const branches = await host.repo.branches.list(WORK_PREFIX);
  if (branches.length === 0) return [];
  const view = await host.store.read();
  const removed: string[] = [];
  for (const { branch, tip } of branches) {
    const id = runIdOfWorkBranch(branch);
    try {
      const run = id === null ? null : await view.run(id);
      const isOrphan = id !== null && (run === null || (run.status === "succeeded" && !keepsFailedFix(run)));
      if (isOrphan && (await host.repo.branches.move([{ branch, from: tip, to: null }])).outcome === "moved")
        removed.push(branch);
    } catch (error) {
      host.log.warn(`${branch} is left as it is. ${messageOf(error)}`);
    }
  }
  return removed;
}

export interface SweepResult extends MissedEvents, Followed {
  steered: string[];
  dispatched: string[];
  archived: string[];
  removed_branches: string[];
}

interface SweepScope {
  /** False when the config does not load: no label then starts or stops a run. */
  readsIssues: boolean;
  /** Whether the watched trackers' items are run on this host. They are on a local one only if there is no other. */
  takesItems: boolean;
}

/** The retry sweeper. */
export async function sweepRetries(
  host: Host,
  settings: Settings,
  { readsIssues, takesItems }: SweepScope,
): Promise<SweepResult> {
  const { github } = host;
  if (readsIssues) await openOwedSubIssues(host, settings);
  let missed: MissedEvents = { cancelled: [], picked_up: [] };
  try {
    if (readsIssues) missed = await handleMissedEvents(host, settings, takesItems);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(`The issues were not checked for missed events. ${error.message}`);
  }
  const followed = github
    ? await followPulls({ ...host, github }, readsIssues ? settings : null)
    : { followed_up: [], merged: [], closed: [] };
  if (readsIssues) await sendOwedUpdates(host, settings.config);
  const steered = readsIssues ? await pollCommands(host, settings) : [];
  if (host.worker.workflow !== null) await waitForRetries(host, (await (await host.store.lastSeen()).queue()).runs);
  const archived = await maintainQueue(host);
  await maintainMemory(host, readsIssues ? settings.config : null);
  const dispatched = await dispatchDue(host, settings.config);
  await updateHoldReasons(host, settings.config);
  return { ...missed, ...followed, steered, dispatched, archived, removed_branches: await removeOrphanBranches(host) };
}

const HEADINGS = {
  stalled: "Taken from their owners",
  cancelled: "Cancelled",
  picked_up: "Picked up",
  steered: "Steered by a comment",
  followed_up: "Followed up",
  merged: "Merged",
  closed: "Closed unmerged",
  dispatched: "Dispatched",
  resumed: "Resumed here",
  archived: "Archived",
  removed_branches: "Removed branches",
  removed_folders: "Removed folders",
};

export type SweepReport = Partial<Record<keyof typeof HEADINGS, string[]>>;

export function sweepText(report: SweepReport): string {
  const lines = Object.entries(HEADINGS).flatMap(([key, heading]) => {
    const names = report[key as keyof SweepReport] ?? [];
    return names.length === 0 ? [] : [`${heading}: ${names.join(", ")}`];
  });
  return logText(lines.join("\n")) || "There was nothing to sweep.";
}
