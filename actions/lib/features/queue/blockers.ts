import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { inline } from "../../report/escape.js";
import { blockedText, canBeBlocked } from "../../run/blocking.js";
import { externalOf, isLocal } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Pins } from "../../run/transitions.js";
import type { Host, Repository } from "../../runtime/host.js";
import { pinsFor, settingsAt, usableSettings } from "../../runtime/settings.js";
import { trackerOf } from "../../runtime/trackers.js";
import type { Blocker, Issue, IssueRef } from "../../trackers/tracker.js";

/** Nobody closes a file, so a local issue is done when its run's branch is in the base, or has been deleted. */
async function isMergedLocally({ store, repo }: Host, config: Config, id: string): Promise<boolean> {
  const run = await (await store.lastSeen()).runOrArchived(id);
  if (run?.status !== "succeeded" || !isLocal(run)) return false;
  const tip = await repo.branches.tip(run.branch);
  const base = tip && (await repo.baseTip(run.base_branch, config));
  if (tip === null || base === null) return tip === null;
  return (await repo.git.attempt(["merge-base", "--is-ancestor", tip, base])).code === 0;
}

/** The issue's unfinished blockers, or null if its tracker cannot be asked. `issue` is the issue, if it was just read. */
export async function readBlockers(host: Host, config: Config, ref: IssueRef, issue?: Issue) {
  try {
    const tracker = await trackerOf(host, config, ref.issue_id);
    const unfinished: Blocker[] = [];
    for (const blocker of await tracker.blockers(ref, config.tracker, issue)) {
      const isDone = host.github === null && blocker.id !== null && (await isMergedLocally(host, config, blocker.id));
      if (!isDone) unfinished.push(blocker);
    }
    return unfinished;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(`${ref.issue_id}: its blockers were not read. ${error.message}`);
    return null;
  }
}

/** Read after the blockers, so that the base holds their work. A config that does not load replaces none that does. */
async function freshPins(repo: Repository, { config_commit }: Run): Promise<Pins> {
  const { settings, broken } = await usableSettings(repo);
  if (broken === null) return pinsFor(repo, settings);
  const { config } = await settingsAt(repo, config_commit);
  return { ...(await pinsFor(repo, { ...settings, config })), config_commit };
}

/** Records what blocks a run that has no plan yet. When the last blocker goes, the run is pinned afresh. */
export async function setBlockers(repo: Repository, run: Run, blockers: Blocker[] | null, now: Date): Promise<void> {
  if (blockers === null || !canBeBlocked(run)) return;
  const [wasBlocked, isBlocked] = [run.blocked_by.length > 0, blockers.length > 0];
  run.blocked_by = blockers.map(({ name, id }) => ({ name, id }));
  if (wasBlocked && !isBlocked) Object.assign(run, await freshPins(repo, run));
  if (!wasBlocked && isBlocked && externalOf(run.issue_id)) {
    const markdown = `### Harness: blocked\n\n${inline(blockedText(run), 1000)}`;
    run.outbox.push({ name: `blocked-${now.getTime()}`, markdown });
  }
}
