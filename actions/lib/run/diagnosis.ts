import { disputesOn } from "./amendments.js";
import { isBlocking } from "./review.js";
import type { Run } from "./schema.js";
import { criteriaOf } from "./tasks.js";

const MOST_FINDINGS = 5;

/** What the agents themselves last said was in the way, a sentence or two each. */
export function diagnosisOf(run: Run): string[] {
  const said = (who: string, ...parts: (string | null | undefined)[]) => {
    const text = parts.filter(Boolean).join(" ");
    return text ? [`${who}: ${text}`] : [];
  };
  const unmet = criteriaOf(run).filter(({ after }) => !after?.passed);
  const disputes = disputesOn(run, unmet, "kept").flatMap(({ criterion, by, reason, proposal, answer }) => [
    ...(by === "harness"
      ? []
      : said(`The ${by} disputes ${criterion}`, reason, proposal && `It proposes: ${proposal}`)),
    ...said(`The arbiter on ${criterion}`, answer),
  ]);

  const round = run.recent_rounds.findLast(({ accepted }) => !accepted);
  const { done, not_done, why, next } = round?.summary ?? {};
  const isOpen = run.recent_rounds.findLast(({ task_id }) => task_id === round?.task_id) === round;
  const trouble = [not_done && `Not done: ${not_done}`, why, next && `Next: ${next}`, ...(round?.suggestions ?? [])];
  const executor = isOpen ? said("The executor", ...(trouble.some(Boolean) ? trouble : [done])) : [];

  const review = run.review_history.at(-1);
  if (review?.verdict !== "FAIL" || review.cycle !== run.review_cycle) return [...disputes, ...executor];
  const findings = review.feedback.filter(isBlocking).slice(0, MOST_FINDINGS);
  return [
    ...disputes,
    ...executor,
    ...said("The reviewer", review.summary, ...findings.map(({ file, issue }) => (file ? `${file}: ${issue}` : issue))),
    ...said(
      "The fixer",
      run.review_history.findLast(({ cycle, rebuttal }) => cycle === review.cycle && rebuttal)?.rebuttal,
    ),
  ];
}
