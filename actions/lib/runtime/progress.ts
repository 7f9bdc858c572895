import { messageOf } from "../base/failure.js";
import { askingComment, noticeComment, progressComment } from "../report/progress.js";
import type { Run } from "../run/schema.js";
import { plannedAt, waitsFor } from "../run/transitions.js";
import type { GitHub } from "../trackers/github/github.js";
import type { Host } from "./host.js";

const FRESH_MS = 60_000;

/** A comment that cannot be written is no reason to stop the work. */
async function comment(host: Host, issue: number | null, markdown: string, knownId: number | null) {
  if (host.github === null || issue === null) return knownId;
  try {
    return await host.github.showProgress(issue, markdown, knownId);
  } catch (error) {
    host.log.warn(`Could not update the comment on issue ${issue}: ${messageOf(error)}`);
    return knownId;
  }
}

/** A comment beside the progress comment. Said again under the same name, it makes no second one. */
export async function sayOnce(
  { github, secrets, log }: Host,
  issueNumber: number,
  name: string,
  write: (github: GitHub) => Promise<string> | string,
): Promise<void> {
  try {
    await github?.putComment({ issueNumber, name, markdown: secrets.redact(await write(github)) });
  } catch (error) {
    log.warn(`Could not comment on issue ${issueNumber}: ${messageOf(error)}`);
  }
}

/** Notifies the people whom a run waits for, once for each set of questions and for each plan. */
async function ask(host: Host, run: Run): Promise<void> {
  const { issue_number: number } = run;
  const isQuestion = waitsFor(run, "question");
  if (number === null || !(isQuestion || waitsFor(run, "approval"))) return;
  const since = (isQuestion ? run.analysis?.at : plannedAt(run)) ?? run.started_at;
  await sayOnce(host, number, `${run.error_code}-${Date.parse(since)}`, async (github) => {
    const reporter = isQuestion ? (await github.issue(number))?.author : null;
    return askingComment(run, [reporter ?? null, run.requested_by]);
  });
}

/** Shows the run in the log and in the issue's progress comment, whose id it returns. */
export async function showRun(host: Host, run: Run): Promise<number | null> {
  host.log.progress(run);
  const shown = host.secrets.redactAll(run);
  const id = await comment(host, run.issue_number, progressComment(shown, host.links), run.comment_id);
  await ask(host, shown);
  return id;
}

/** Shows a run that was written without a lease. A job that has slept since then may find it has moved on. */
export async function showWritten(host: Host, run: Run): Promise<void> {
  const isFresh = Date.now() - Date.parse(run.status_changed_at ?? run.started_at) < FRESH_MS;
  const current = isFresh ? run : await (await host.store.read()).run(run.issue_id);
  if (current?.status === run.status) await showRun(host, current);
}

/** For a failure that state cannot hold. */
export async function showNotice(host: Host, issue: number | null, text: string): Promise<void> {
  await comment(host, issue, noticeComment(host.secrets.redact(text)), null);
}
