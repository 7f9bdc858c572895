import { STATE_BRANCH, workBranch } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { shellWord } from "../run/shell-word.js";
import { logText, oneLine } from "./foreign-text.js";
import { dotted, duration, hasKeptWork, howToGoOn, retryTime, standing, tally } from "./wording.js";

function result(run: Run): (string | null)[] {
  if (run.status === "succeeded" && run.pr_url) return [`Pull request: ${run.pr_url}`];
  if (run.status === "succeeded") {
    return [
      `Branch: ${run.branch}, from ${run.base_branch}`,
      `The change:   git diff ${shellWord(`${run.base_commit.slice(0, 10)}..${run.branch}`)}`,
      `The evidence: git show ${shellWord(`${STATE_BRANCH}:reports/${run.issue_id}.md`)}`,
    ];
  }
  return [
    run.error,
    retryTime(run),
    hasKeptWork(run) ? `The work so far is kept on ${workBranch(run.issue_id)}` : null,
    run.patch && `The patch: git show ${shellWord(`${STATE_BRANCH}:${run.patch}`)}`,
    howToGoOn(run),
  ];
}

/** How a run ended, for a terminal. */
export function outcomeText(run: Run): string {
  const details = [
    dotted([tally(run), run.usage.active_ms > 0 && duration(run.usage.active_ms)]),
    ...result(run),
    ...run.notices.map((notice) => `Note: ${notice}`),
  ];
  const indented = logText(details.filter(Boolean).join("\n")).replace(/^(?=.)/gm, "  ");
  return `${logText(`${run.issue_id} ${standing(run)}: ${oneLine(run.title)}`)}\n${indented}`.trimEnd();
}
