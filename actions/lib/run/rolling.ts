import { clip } from "../base/text.js";
import type { Assignment } from "./assignment.js";
import type { Report } from "./protocol.js";
import type { RoundSummary, Run } from "./schema.js";

const KEPT_ROUNDS = 20;
const LONGEST_FIELD = 400;
const MOST_SUGGESTIONS = 5;

/** Bounded, so that the opening of round 200 is no longer than that of round 20. */
export function rememberRound(
  run: Run,
  round: Pick<RoundSummary, "round" | "task_id" | "accepted">,
  { context_summary: summary, suggestions }: Pick<Report, "context_summary" | "suggestions">,
): void {
  const short = (text: string) => clip(text, LONGEST_FIELD);
  const entry: RoundSummary = {
    ...round,
    summary: {
      done: short(summary.done),
      not_done: short(summary.not_done),
      why: short(summary.why),
      next: short(summary.next),
    },
    suggestions: suggestions.slice(0, MOST_SUGGESTIONS).map(short),
  };
  run.recent_rounds = [...run.recent_rounds, entry].slice(-KEPT_ROUNDS);
}

/** The last `count` rounds. The task's own are never pushed out by tasks that ran beside it. */
export function rollingContext(run: Run, taskId: string, count: number): Assignment["rolling"] {
  const own = run.recent_rounds.filter(({ task_id }) => task_id === taskId);
  const others = run.recent_rounds.filter(({ task_id }) => task_id !== taskId);
  const chosen = new Set([...others, ...own].slice(-count));
  return run.recent_rounds
    .filter((entry) => chosen.has(entry))
    .map(({ task_id, accepted, summary, suggestions }) => ({ task_id, accepted, summary, suggestions }));
}
