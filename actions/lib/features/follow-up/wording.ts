import { clip } from "../../base/text.js";
import { diagnosisList } from "../../report/amendments.js";
import { document, link, table, type Block } from "../../report/document.js";
import { cell, code, fenced, inline, oneLine } from "../../report/escape.js";
import { evidenceSummary } from "../../report/evidence.js";
import { CAUSE_WORDS, outcomeWords, shortCommit, splitReason } from "../../report/follow-ups.js";
import { openFindings } from "../../report/reviews.js";
import { counted, dotted, howToAmend } from "../../report/wording.js";
import { diagnosisOf } from "../../run/diagnosis.js";
import type { Ask, FollowUp } from "../../run/follow-up-schema.js";
import { followUpOf, isRecheck, type FollowUpEnding } from "../../run/follow-up.js";
import { workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { criteriaOf } from "../../run/tasks.js";

const LONGEST_TEXT = 2000;
const LONGEST_OUTPUT = 600;
const NOTHING_ASKED =
  "There was nothing to fix: no instruction, failed check or conflict, and no unresolved thread that awaits an answer " +
  "and that someone with write access wrote in.";

function reasonWithDetails(message: string | null): Block[] {
  const [reason, output] = splitReason(message);
  return [
    inline(reason, LONGEST_TEXT),
    output && `<details><summary>Details</summary>\n\n${fenced(output)}\n\n</details>`,
  ];
}

function subjectOf({ thread, messages }: Ask): string {
  if (thread) return thread.line === null ? thread.file : `${thread.file}:${thread.line}`;
  return oneLine(messages[0]?.text.trim().split("\n")[0] ?? "", 100);
}

export function answersText({ asks, pushed }: FollowUp): string | null {
  if (asks.length === 0) return pushed ? null : NOTHING_ASKED;
  return asks.map((ask) => `${subjectOf(ask)}: ${oneLine(ask.answer ?? "No answer.", LONGEST_TEXT)}`).join("\n");
}

/** What a recheck found wrong, or null. */
export function recheckFaults(run: Run): string | null {
  const results = [...criteriaOf(run).map(({ after }) => after), run.ci];
  const red = new Set(
    results.flatMap((result) =>
      result?.passed === false
        ? [`Fails: ${result.command}\n${clip(result.output.trim(), LONGEST_OUTPUT)}`.trim()]
        : [],
    ),
  );
  const last = run.review_history.at(-1);
  const objection = last?.verdict === "FAIL" ? [`The review failed: ${last.summary}`] : [];
  return [...red, ...objection].join("\n") || run.fix?.detail || null;
}

export function threadAnswer(run: Run, { answer }: Ask, { outcome, detail }: FollowUpEnding): string {
  if (outcome === "failed") {
    const reason = inline(splitReason(detail)[0], LONGEST_TEXT);
    return `Not done: the fix failed, and the pull request is as it was. ${reason}\n\nTo try again, comment \`/harness fix\`.`;
  }
  const { commit } = followUpOf(run);
  const fact =
    outcome === "pushed" ? `Pushed in ${shortCommit(commit)}, which passed the checks and the review.` : null;
  return document([inline(answer ?? "The fixer gave no answer.", LONGEST_TEXT), fact ?? "Nothing was changed."]);
}

function outcomeBlocks(run: Run, { outcome, detail }: FollowUpEnding): Block[] {
  const followUp = followUpOf(run);
  if (outcome === "failed") {
    const hasWork = run.head_commit !== null && run.head_commit !== followUp.origin;
    const kept = hasWork ? `The attempt is on ${code(workBranch(run.issue_id))}. ` : "";
    const again = isRecheck(followUp)
      ? "To try again, comment `/harness recheck`."
      : "To try again, comment `/harness fix`. For something else, comment `/harness fix <instruction>`.";
    return [
      ...reasonWithDetails(detail),
      `The pull request is as it was. ${kept}${again}`,
      diagnosisList(diagnosisOf(run)),
    ];
  }
  if (outcome === "passed") return [evidenceSummary(run, true)];
  if (outcome === "rejected")
    return [
      evidenceSummary(run, true),
      fenced(detail ?? ""),
      openFindings(run),
      "To have it mended, comment `/harness fix`, with an instruction if you like.",
    ];
  const rows = followUp.asks.map((ask) => [cell(subjectOf(ask)), cell(ask.answer ?? "No answer.", LONGEST_TEXT)]);
  const hasMerged = outcome === "pushed" && run.base_commit !== followUp.base;
  return [
    outcome === "pushed" ? evidenceSummary(run, true) : rows.length === 0 ? NOTHING_ASKED : null,
    hasMerged ? `${code(run.base_branch)} is merged in, at ${shortCommit(run.base_commit)}.` : null,
    table(["Asked", "Answer"], rows),
    followUp.left_out > 0
      ? `${counted(followUp.left_out, "more thread")} did not fit. Comment \`/harness fix\` to go on.`
      : null,
  ];
}

export function followUpComment(run: Run, ending: FollowUpEnding, runUrl: string | null): string {
  const followUp = followUpOf(run);
  const { outcome } = ending;
  const mark = outcome === "unchanged" ? "" : outcome === "pushed" || outcome === "passed" ? "✓ " : "✗ ";
  const words =
    outcome === "failed"
      ? `the ${isRecheck(followUp) ? "recheck could not be done" : "fix failed"}`
      : outcomeWords({ outcome, commit: followUp.commit ?? followUp.head });
  const causes = followUp.requests.map(({ kind, by }) => CAUSE_WORDS[kind] + (by ? ` by ${inline(by)}` : ""));
  const footer = dotted([...new Set(causes), runUrl && link("log", runUrl)]);
  return document([`### ${mark}Harness: ${words}`, ...outcomeBlocks(run, ending), `<sub>${footer}</sub>`]);
}

export function waitingComment(run: Run): string {
  const choice = "Comment `/harness continue` to go on, or `/harness cancel` to leave the pull request as it is.";
  return document([
    "### ⚠ Harness: waiting for you",
    ...reasonWithDetails(run.error),
    howToAmend(run),
    choice,
    diagnosisList(diagnosisOf(run)),
  ]);
}

export function cancelledComment(cause: string | null): string {
  const again = "The pull request is as it was. To ask again, comment `/harness fix` or `/harness recheck`.";
  return document(["### Harness: cancelled", ...reasonWithDetails(cause), again]);
}

export function gaveUpComment(limit: number): string {
  return (
    `This pull request has a failed check or a conflict, and Harness has had its ${counted(limit, "try", "tries")} at ` +
    "those (`follow_up.max_auto_fixes`). It makes no more by itself. Comment `/harness fix` to ask for another."
  );
}
