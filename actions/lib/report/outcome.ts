import { shellWord } from "../base/text.js";
import { typeOf } from "../run/analysis.js";
import { keptReportPath, STATE_BRANCH, workBranch } from "../run/names.js";
import type { AmendmentRecord, Run } from "../run/schema.js";
import { diagnosisLines } from "./amendments.js";
import { ciDoubts } from "./ci.js";
import { logText, oneLine } from "./escape.js";
import { lastFollowUpText } from "./follow-ups.js";
import { concernsAbout, proofLines, warningsAbout } from "./warnings.js";
import {
  dotted,
  duration,
  followUpFault,
  hasKeptWork,
  howToAmend,
  howToResume,
  progressFigures,
  retryTime,
  statusText,
} from "./wording.js";

function result(run: Run): (string | null)[] {
  if (run.status === "succeeded" && run.pr_url) return [`Pull request: ${run.pr_url}`];
  if (run.status === "succeeded" && run.imported) return [`The earlier daemon did it, on the branch ${run.branch}.`];
  const showKept = `git show ${shellWord(`${STATE_BRANCH}:${keptReportPath(run.issue_id)}`)}`;
  if (run.status === "succeeded" && typeOf(run) === "RESEARCH") return [`The report: ${run.report_url ?? showKept}`];
  if (run.status === "succeeded") {
    return [
      `Branch: ${run.branch}, from ${run.base_branch}`,
      `The change:   git diff ${shellWord(`${run.base_commit.slice(0, 10)}..${run.branch}`)}`,
      `The evidence: ${showKept}`,
    ];
  }
  return [
    run.error,
    ...diagnosisLines(run),
    retryTime(run),
    hasKeptWork(run) ? `The work so far is kept on ${workBranch(run.issue_id)}` : null,
    run.patch && `The patch: git show ${shellWord(`${STATE_BRANCH}:${run.patch}`)}`,
    howToAmend(run),
    howToResume(run),
  ];
}

function amendmentText({ criterion, by, reason, requests, ...sides }: AmendmentRecord): string {
  const now = sides.new ? `is now: ${oneLine(sides.new.command ?? sides.new.description, 200)}` : "is dropped";
  return `Amended by ${[by ?? "the arbiter", ...requests].join(", for ")}: ${criterion} ${now}${reason && ` (${oneLine(reason, 200)})`}`;
}

function evidenceLines(run: Run): string[] {
  return [
    ...proofLines(run).map((line) => `Proof: ${line}`),
    ...warningsAbout(run).map(({ text, diff }) =>
      [`Warning: ${text}`, diff?.replace(/^/gm, "  ")].filter(Boolean).join("\n"),
    ),
    ...[...ciDoubts(run), ...concernsAbout(run)].map((text) => `Note: ${text}`),
  ];
}

/** How a run ended, for a terminal. */
export function outcomeText(run: Run): string {
  const latest = new Map(run.amendments.map((amendment) => [amendment.criterion, amendment]));
  const outcome = [...result(run), ...[...latest.values()].map(amendmentText)];
  const details = [
    dotted([progressFigures(run), run.usage.active_ms > 0 && duration(run.usage.active_ms)]),
    ...(followUpFault(run) ? [lastFollowUpText(run), ...outcome] : [...outcome, lastFollowUpText(run)]),
    ...(run.status === "succeeded" && typeOf(run) !== "RESEARCH" && run.plan ? evidenceLines(run) : []),
    ...run.notices.map((notice) => `Note: ${notice}`),
  ];
  const indented = logText(details.filter(Boolean).join("\n")).replace(/^(?=.)/gm, "  ");
  return `${logText(`${run.issue_id} ${statusText(run)}: ${oneLine(run.title)}`)}\n${indented}`.trimEnd();
}
