// A split is recorded first, and its sub-issues are opened afterwards. So a sweep can finish what a crash cut short.
import { Failure, nullOn } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { inline, oneLine } from "../../report/escape.js";
import { isSplitNotice, subIssueText } from "../../report/split.js";
import { EXTERNAL_TRACKERS, externalOf, isLocal } from "../../run/names.js";
import { priorityOf } from "../../run/priority.js";
import type { Run } from "../../run/schema.js";
import { owesSubIssues, proposedSplit } from "../../run/split.js";
import { cancel, hasEnded } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { showRun } from "../../runtime/progress.js";
import { pinsFor, type Settings } from "../../runtime/settings.js";
import { fileNameOf } from "../../trackers/local/issues.js";
import type { Issue } from "../../trackers/tracker.js";
import { discussionOf } from "../issue-comments.js";
import { queueRun, runFor, type RunRequest } from "../queue/requests.js";
import { wakeHourlySweep } from "../sweep/schedules.js";

const LONGEST_TITLE = 200;

const nameOf = ({ id, number }: Issue) => (number === null ? fileNameOf(id) : `#${number}`);

export function splitProblem(run: Run): string | null {
  const external = externalOf(run.issue_id);
  if (external) {
    const advice = hasEnded(run.status) ? "Open them there" : "Open them there, and cancel this run";
    return `Harness opens no sub-issues in ${EXTERNAL_TRACKERS[external].title}. ${advice}.`;
  }
  if (run.split?.issues.length)
    return `This issue is split already, into ${inline(run.split.issues.map(({ name }) => name).join(", "))}.`;
  if (proposedSplit(run).length === 0) return "The analyst has proposed no split of this issue.";
  return run.pull?.state === "merged" ? "This issue's pull request is merged, so nothing is left to split." : null;
}

/** The run stops, since its sub-issues do the same work. */
export function acceptSplit(run: Run, by: string, now: Date): void {
  run.split ??= { by, issues: [] };
  run.notices = run.notices.filter((notice) => !isSplitNotice(notice));
  run.follow.requests = [];
  if (!hasEnded(run.status)) cancel(run, `${by} has left the work to sub-issues.`, now);
}

async function priorityLabelsOf({ tracker }: Host, config: Config, parent: Run): Promise<string[]> {
  const issue = await tracker.current(parent, config.tracker).catch(nullOn("config"));
  return (issue?.labels ?? []).filter((label) => priorityOf([label], config.server.priority_labels) !== "normal");
}

async function openIssues(host: Host, config: Config, parent: Run) {
  const { tracker, secrets } = host;
  if (!tracker.openSubIssue) throw new Failure("config", `The tracker of ${parent.issue_id} has no sub-issues.`);
  const labels = [config.tracker.github.labels[0]!, ...(await priorityLabelsOf(host, config, parent))];
  const { kept: comments } = await discussionOf(tracker, parent);
  const opened: { issue: Issue; blockedBy: Issue[] }[] = [];
  for (const [index, { title, blocked_by }] of proposedSplit(parent).entries()) {
    const blockedBy = blocked_by.map((position) => opened[position - 1]!.issue);
    const draft = {
      position: index + 1,
      title: secrets.redact(oneLine(title, LONGEST_TITLE)),
      markdown: secrets.redact(subIssueText(parent, index, secrets.redactAll(comments))),
      labels,
      blockedBy,
    };
    opened.push({ issue: await tracker.openSubIssue(parent, draft, config.tracker), blockedBy });
  }
  return opened;
}

/**
 * Opens the sub-issues that a run owes, and queues a run for each, on the text that Harness wrote. The person who asked
 * for the split vouches for that text, so no label has to. Returns the run and its sub-issues' new runs.
 */
export async function openSubIssues(host: Host, settings: Settings, seen: Run): Promise<{ run: Run; queued: Run[] }> {
  await wakeHourlySweep(host, await (await host.store.lastSeen()).queue());
  const opened = await openIssues(host, settings.config, seen);
  const pins = await pinsFor(host.repo, settings);
  const result = await host.store.write(`${seen.issue_id}: split`, async (draft) => {
    const run = await draft.view.run(seen.issue_id);
    const queued: Run[] = [];
    if (!run?.split || run.trace_id !== seen.trace_id || !owesSubIssues(run)) return { run: run ?? seen, queued };
    const trigger = isLocal(run) ? "cli" : "dispatch";
    const started = Date.now();
    for (const [index, { issue, blockedBy }] of opened.entries()) {
      // The queue is in order of age.
      const now = new Date(started + index);
      const request: RunRequest = { issue, authority: "adopt_edits", trigger, by: run.requested_by ?? undefined };
      const child = await runFor(host, draft, request, () => Promise.resolve(pins), now);
      // With a person's token, the label may have started the run already.
      if (child === null || child.lease !== null || child.plan !== null) continue;
      child.workflow = host.worker.workflow ?? run.workflow;
      child.priority = priorityOf(issue.labels, settings.config.server.priority_labels);
      child.blocked_by = blockedBy.map((blocker) => ({ name: nameOf(blocker), id: blocker.id }));
      queueRun(draft, child, settings.config, now);
      queued.push(child);
    }
    run.split.issues = opened.map(({ issue }) => ({ name: nameOf(issue), id: issue.id }));
    draft.putRun(run);
    return { run, queued };
  });
  for (const run of [result.run, ...result.queued]) await showRun(host, run);
  return result;
}

/** The sweep's part. */
export async function openOwedSubIssues(host: Host, settings: Settings): Promise<void> {
  const view = await host.store.lastSeen();
  for (const id of (await view.queue()).owed_splits ?? []) {
    try {
      const run = await view.readableRun(id);
      if (run && owesSubIssues(run)) await openSubIssues(host, settings, run);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`${id}: its sub-issues wait for a later sweep. ${error.message}`);
    }
  }
}
