import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { inline, oneLine } from "../../report/escape.js";
import { blockedText, canBeBlocked } from "../../run/blocking.js";
import { addAlert, dropAlerts } from "../../run/metrics.js";
import { externalOf, isLocal } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Pins } from "../../run/transitions.js";
import type { Host, Repository } from "../../runtime/host.js";
import { pinsFor, settingsAt, usableSettings } from "../../runtime/settings.js";
import { trackerOf } from "../../runtime/trackers.js";
import type { Blocker, Issue, IssueRef } from "../../trackers/tracker.js";

/** Each one costs a trial merge, at every poll. */
const MOST_COMMITS_TRIED = 20;
const MOST_PATHS = 200;

const MISSING_ALERT = /^There is no .* to wait for, /;
const missingAlert = ({ name }: Blocker) =>
  `There is no ${oneLine(name, 100)} to wait for, though the issue names it as a blocker. Check the name.`;

export const exists = ({ isMissing }: Blocker) => !isMissing;

/**
 * A squash or a rebase leaves the branch out of the base's history, but merging it again would then change nothing.
 * Later work may have changed the same lines, so the first commits that touched its files are tried too.
 */
async function holdsWorkOf(git: Git, base: string, tip: string, from: string): Promise<boolean> {
  if ((await git.attempt(["merge-base", "--is-ancestor", tip, base])).code === 0) return true;
  const paths = (await changesBetween(git, from, tip)).slice(0, MOST_PATHS).map(({ path }) => `:(literal)${path}`);
  const touching = (await git.text(["rev-list", "--reverse", `${tip}..${base}`, "--", ...paths])).match(/\w+/g) ?? [];
  for (const commit of new Set([base, ...touching.slice(0, MOST_COMMITS_TRIED)])) {
    const { code, stdout } = await git.attempt(["merge-tree", "--write-tree", commit, tip]);
    if (code === 0 && stdout.toString().trim() === (await git.treeOf(commit))) return true;
  }
  return false;
}

/** With no pull request to tell, a run's work is merged when its branch is in the base, or has been deleted. */
async function isMergedLocally({ repo }: Host, config: Config, run: Run): Promise<boolean> {
  const tip = await repo.branches.tip(run.branch);
  const base = tip && (await repo.baseTip(run.base_branch, config));
  if (tip === null || base === null) return tip === null;
  return holdsWorkOf(repo.git, base, tip, run.base_commit);
}

/**
 * An issue that is gone is done if it has had a run, which shows that its name is no mistake. Nobody closes a file, and
 * `delivered_status` may close an item early, so for those the run's work must be merged.
 */
async function isDone(host: Host, config: Config, { id, isMissing, isClosed = false }: Blocker): Promise<boolean> {
  if (host.github && !isMissing && !isClosed) return false;
  const run = id === null ? null : await (await host.store.lastSeen()).runOrArchived(id);
  if (isMissing) return run !== null;
  if (host.github) return run?.pull?.state !== "open";
  if (run?.status !== "succeeded") return isClosed;
  return (isClosed || isLocal(run)) && isMergedLocally(host, config, run);
}

/** The issue's unfinished and missing blockers, or null if its tracker cannot be asked. `issue` is the issue, if it was just read. */
export async function readBlockers(host: Host, config: Config, ref: IssueRef, issue?: Issue) {
  try {
    const tracker = await trackerOf(host, config, ref.issue_id);
    const unfinished: Blocker[] = [];
    for (const blocker of await tracker.blockers(ref, config.tracker, issue)) {
      if (!(await isDone(host, config, blocker))) unfinished.push(blocker);
    }
    for (const alert of unfinished.filter(({ isMissing }) => isMissing).map(missingAlert)) {
      const run = await (await host.store.lastSeen()).readableRun(ref.issue_id);
      if (!run?.alerts.includes(alert)) host.log.warn(`${ref.issue_id}: ${alert}`);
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
  const [wasBlocked, isBlocked] = [run.blocked_by.length > 0, blockers.some(exists)];
  run.blocked_by = blockers.filter(exists).map(({ name, id }) => ({ name, id }));
  dropAlerts(run, MISSING_ALERT);
  for (const blocker of blockers) if (blocker.isMissing) addAlert(run, missingAlert(blocker));
  if (wasBlocked && !isBlocked) Object.assign(run, await freshPins(repo, run));
  if (!wasBlocked && isBlocked && externalOf(run.issue_id)) {
    const markdown = `### Harness: blocked\n\n${inline(blockedText(run), 1000)}`;
    run.outbox.push({ name: `blocked-${now.getTime()}`, markdown });
  }
}
