import { LENSES, type Finding } from "../run/protocol.js";
import { findingId, isBlocking } from "../run/review.js";
import type { Lens, ReviewEntry, Run } from "../run/schema.js";
import { bullets, foldedList, table, type Block } from "./document.js";
import { cell, code, inline } from "./escape.js";
import { counted } from "./wording.js";

const LENS_WORDS: Record<Lens, string> = {
  intent: "intent",
  correctness: "correctness",
  tests_security: "tests and security",
};

export function roundName({ iteration, cycle }: ReviewEntry): string {
  return cycle > 1 ? `${iteration} (cycle ${cycle})` : `${iteration}`;
}

/** The reviews of the last reviewed commit. Earlier reviews are about code that has since changed. */
export function finalReviews({ review_history }: Run): ReviewEntry[] {
  return review_history.filter(({ commit }) => commit === review_history.at(-1)?.commit);
}

/** The final reviews, less any FAIL that the fixer rebutted and a later reviewer overruled. */
function standingReviews(run: Run): ReviewEntry[] {
  const hasPassed = run.review_history.at(-1)?.verdict === "PASS";
  return finalReviews(run).filter(({ rebuttal }) => !(hasPassed && rebuttal));
}

function lensWords(lenses: Lens[]): string {
  if (LENSES.every((lens) => lenses.includes(lens))) return "all";
  return lenses.map((lens) => LENS_WORDS[lens]).join(", ");
}

export function reviewTable(run: Run): Block {
  const rows = run.review_history.map((review, index) => [
    roundName(review),
    lensWords(review.lenses),
    review.verdict === "PASS" ? "✓\u00a0PASS" : "✗\u00a0FAIL",
    review.summary === run.review_history[index - 1]?.summary ? "The same." : cell(review.summary, 600),
  ]);
  return table(["Round", "Lens", "Verdict", "Summary"], rows, "Reviews");
}

function findingItem({ severity, file, line, issue, suggestion }: Finding): string {
  const place = file && ` ${code(line ? `${file}:${line}` : file)}`;
  return `**${severity}**${place}: ${inline(issue)}` + (suggestion && `<br>Suggestion: ${inline(suggestion)}`);
}

export function openFindingItems(run: Run): string[] {
  const order = ["critical", "major", "minor", "style"];
  const findings = standingReviews(run)
    .flatMap(({ feedback }) => feedback)
    .sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
  return [...new Set(findings.map(findingItem))];
}

export const openFindings = (run: Run): Block => bullets("Open findings", openFindingItems(run));

/** Minor and style findings from before the last commit or recheck. They block nothing, so they may still hold. */
export function earlierMinorFindings(run: Run): Block {
  const final = finalReviews(run);
  const shown = new Set(final.flatMap(({ feedback }) => feedback.map(findingItem)));
  const rows = [];
  for (const review of run.review_history) {
    for (const item of review.feedback.filter((found) => !isBlocking(found)).map(findingItem)) {
      if (!shown.has(item)) rows.push(`Round ${roundName(review)}, ${item}`);
      shown.add(item);
    }
  }
  return foldedList(`${counted(rows.length, "lesser finding")} from earlier rounds, perhaps mended since`, rows);
}

/** The blocking findings of earlier rounds, which the fixer has since worked on. */
export function findingsSentToFixer(run: Run): Block {
  const final = standingReviews(run);
  const rows = run.review_history
    .filter((review) => !final.includes(review))
    .flatMap((review) =>
      review.feedback.filter(isBlocking).map((found) => `Round ${roundName(review)}, ${findingItem(found)}`),
    );
  const replies = run.review_history.flatMap((review, index) => {
    if (!review.rebuttal) return [];
    const rulings = (run.review_history[index + 1]?.rulings ?? []).flatMap(({ criterion, met, reason }) => {
      const finding = review.feedback.find((_, position) => findingId(position) === criterion);
      const fate = met ? "does not stand" : "stands";
      return finding
        ? [`The next reviewer ruled that ${criterion} (${inline(finding.issue, 80)}) ${fate}. ${inline(reason)}`]
        : [];
    });
    return [`The fixer's reply to round ${roundName(review)}: ${inline(review.rebuttal, 600)}`, ...rulings];
  });
  return foldedList(`${counted(rows.length, "finding")} went to the fixer`, [...rows, ...replies]);
}
