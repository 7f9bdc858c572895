import type { Finding, Review, Verdict } from "./protocol.js";
import type { Run } from "./schema.js";

export interface ReviewLimits {
  min_iterations: number;
  max_iterations: number;
}

/** The id by which the fixer and the next reviewer name one of a review's findings. */
export const findingId = (index: number) => `F${index + 1}`;

export function isBlocking(finding: Finding): boolean {
  return finding.severity === "critical" || finding.severity === "major";
}

/**
 * The findings and rulings decide the verdict, so minor and style findings never fail a review. The reviewer's own
 * verdict counts only when there are no findings and no unmet criteria.
 */
export function verdictOf(review: Pick<Review, "verdict" | "feedback" | "rulings">): Verdict {
  if (review.feedback.some(isBlocking) || review.rulings.some(({ met }) => !met)) return "FAIL";
  return review.feedback.length > 0 ? "PASS" : review.verdict;
}

export function nextRound(run: Pick<Run, "review_history" | "review_cycle">): number {
  return run.review_history.filter(({ cycle }) => cycle === run.review_cycle).length + 1;
}

/** The review jobs for the workflow's two matrices: those that are sure to be needed, and those that a FAIL may add. */
export function remainingRounds(iteration: number, limits: ReviewLimits): { sure: number[]; extra: number[] } {
  const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const lastSure = Math.max(iteration, limits.min_iterations);
  return { sure: range(iteration, lastSure), extra: range(lastSure + 1, limits.max_iterations) };
}
