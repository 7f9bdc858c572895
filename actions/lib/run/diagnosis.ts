import { disputesOn } from "./amendments.js";
import { isBlocking } from "./review.js";
import type { RoundSummary, Run } from "./schema.js";
import { disputesAbout, switchedOff } from "./switched-off.js";
import { criteriaOf } from "./tasks.js";

const MOST_FINDINGS = 5;

function troubleIn({ summary: { not_done, why, next }, suggestions }: RoundSummary): string[] {
  return [not_done && `Not done: ${not_done}`, why, next && `Next: ${next}`, ...suggestions];
}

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

  for (const { name, reason, answer } of disputesAbout(run, switchedOff(run), "ruled"))
    disputes.push(...said(`The executor on ${name}`, reason), ...said(`The arbiter on ${name}`, answer));

  const taskId = run.recent_rounds.findLast(({ accepted }) => !accepted)?.task_id;
  const rounds = run.recent_rounds.filter(({ task_id }) => task_id === taskId);
  const open = rounds.slice(rounds.findLastIndex(({ accepted }) => accepted) + 1);
  // Later rounds often say only that they have nothing new, so the last one that gives a reason is quoted.
  const trouble = open.map(troubleIn).findLast((parts) => parts.some(Boolean));
  const executor = said("The executor", ...(trouble ?? [open.at(-1)?.summary.done]));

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
