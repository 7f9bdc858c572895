import { noticeComment, progressComment } from "../../report/progress.js";
import { messageOf } from "../../run/failure.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../host/host.js";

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

/** Shows the run in the log and in the issue's one comment, whose id it returns. */
export function showRun(host: Host, run: Run): Promise<number | null> {
  host.log.progress(run);
  return comment(host, run.issue_number, progressComment(host.secrets.redactAll(run), host.links), run.comment_id);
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
