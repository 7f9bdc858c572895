import { noticeComment, progressComment } from "../report/progress.js";
import { messageOf } from "../run/failure.js";
import type { Run } from "../run/schema.js";
import type { Host } from "./host.js";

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

/** For a failure that state cannot hold. */
export async function showNotice(host: Host, issue: number | null, text: string): Promise<void> {
  await comment(host, issue, noticeComment(host.secrets.redact(text)), null);
}
