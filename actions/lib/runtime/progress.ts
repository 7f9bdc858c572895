import { messageOf } from "../base/failure.js";
import { askingComment, noticeComment, progressComment } from "../report/progress.js";
import { issueNumberIn } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { approvalDueSince } from "../run/sprints.js";
import { waitsFor } from "../run/transitions.js";
import { linksOf, type Host } from "./host.js";
import { sendUpdates } from "./item-updates.js";

const FRESH_MS = 60_000;

type ProgressParts = Pick<Host, "tracker" | "repo" | "worker" | "log" | "secrets">;

/** A comment that cannot be written is no reason to stop the work. */
async function putProgress({ tracker, log }: ProgressParts, id: string, markdown: string, knownId: number | null) {
  try {
    const discussion = tracker.discussion({ issue_id: id, issue_url: null });
    return discussion ? Number(await discussion.put({ name: "progress", markdown, knownId })) : knownId;
  } catch (error) {
    log.warn(`Could not update the comment on issue ${issueNumberIn(id) ?? id}: ${messageOf(error)}`);
    return knownId;
  }
}

/** Comments on a pull request, or wherever a command was written. A repeat under the same name makes no second comment. */
export async function commentOnGitHub(
  { github, secrets, log }: Pick<Host, "github" | "secrets" | "log">,
  issueNumber: number,
  name: string,
  markdown: string,
): Promise<void> {
  try {
    await github?.putComment({ issueNumber, name, markdown: secrets.redact(markdown) });
  } catch (error) {
    log.warn(`Could not comment on issue ${issueNumber}: ${messageOf(error)}`);
  }
}

/** Notifies the people whom a run waits for, once for each set of questions, each plan and each sprint. */
async function notify({ tracker, secrets, log }: ProgressParts, run: Run): Promise<void> {
  const discussion = tracker.discussion(run);
  const isQuestion = waitsFor(run, "question");
  if (discussion === null || !(isQuestion || waitsFor(run, "approval"))) return;
  const since = (isQuestion ? run.analysis?.at : approvalDueSince(run)) ?? run.started_at;
  try {
    const markdown = askingComment(run, [isQuestion ? await discussion.reporter() : null, run.requested_by]);
    await discussion.put({ name: `${run.error_code}-${Date.parse(since)}`, markdown: secrets.redact(markdown) });
  } catch (error) {
    log.warn(`Could not comment on issue ${run.issue_number ?? run.issue_id}: ${messageOf(error)}`);
  }
}

/** Shows the run in the log and in a GitHub issue's progress comment, whose id it returns. */
export async function showRun(host: ProgressParts, run: Run): Promise<number | null> {
  host.log.progress(run);
  const shown = host.secrets.redactAll(run);
  const commentId = await putProgress(host, run.issue_id, progressComment(shown, linksOf(host)), run.comment_id);
  await notify(host, shown);
  return commentId;
}

/** Shows a run that was written without a lease, unless it has moved on while this process was suspended. */
export async function showWritten(host: Omit<Host, "github">, run: Run): Promise<void> {
  const isFresh = Date.now() - Date.parse(run.status_changed_at ?? run.started_at) < FRESH_MS;
  const current = isFresh ? run : await (await host.store.read()).run(run.issue_id);
  if (current?.status !== run.status) return;
  await showRun(host, current);
  await sendUpdates(host, current);
}

/** For a failure that cannot be saved in state. */
export async function showNotice(host: ProgressParts, id: string, text: string): Promise<void> {
  await putProgress(host, id, noticeComment(host.secrets.redact(text)), null);
}
