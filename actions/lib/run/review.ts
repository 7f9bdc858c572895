import { LENSES, type Finding, type Review, type Verdict } from "./protocol.js";
import type { Lens, ReviewEntry, Run } from "./schema.js";

interface ReviewLimits {
  min_iterations: number;
  max_iterations: number;
}

type NextStep = "review" | "reconcile" | "fix" | "fail";

export function afterReview(verdict: Verdict, iteration: number, limits: ReviewLimits): NextStep {
  if (verdict === "PASS") return iteration < limits.min_iterations ? "review" : "reconcile";
  return iteration < limits.max_iterations ? "fix" : "fail";
}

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

/**
 * Each review looks through one lens, in turn. A review whose PASS would publish the work uses all the lenses, unless
 * earlier reviews have passed this same commit under the others.
 */
export function lensesFor(iteration: number, commit: string, history: ReviewEntry[], limits: ReviewLimits): Lens[] {
  const own = LENSES.filter((_, index) => index === (iteration - 1) % LENSES.length);
  if (iteration < limits.min_iterations) return own;
  const passes = history.filter((entry) => entry.commit === commit && entry.verdict === "PASS");
  const covered = new Set([...own, ...passes.flatMap((entry) => entry.lenses)]);
  return covered.size === LENSES.length ? own : [...LENSES];
}

/** The review jobs for the workflow's two matrices: those that are sure to be needed, and those that a FAIL may add. */
export function remainingRounds(iteration: number, limits: ReviewLimits): { sure: number[]; extra: number[] } {
  const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const lastSure = Math.max(iteration, limits.min_iterations);
  return { sure: range(iteration, lastSure), extra: range(lastSure + 1, limits.max_iterations) };
}
