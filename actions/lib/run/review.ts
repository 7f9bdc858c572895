import { LENSES, type Finding, type Review, type Verdict } from "./protocol.js";
import type { Lens, ReviewEntry, Run } from "./schema.js";

interface ReviewLimits {
  min_iterations: number;
  max_iterations: number;
}

type NextStep = "review" | "reconcile" | "fix" | "fail";

export function afterReview(verdict: Verdict, round: number, limits: ReviewLimits): NextStep {
  if (verdict === "PASS") return round < limits.min_iterations ? "review" : "reconcile";
  return round < limits.max_iterations ? "fix" : "fail";
}

export function blocks(finding: Finding): boolean {
  return finding.severity === "critical" || finding.severity === "major";
}

/** The reviewer's findings and rulings decide, so minor and style findings never block. With none, its word does. */
export function verdictOf(review: Pick<Review, "verdict" | "feedback" | "rulings">): Verdict {
  if (review.feedback.some(blocks) || review.rulings.some(({ met }) => !met)) return "FAIL";
  return review.feedback.length > 0 ? "PASS" : review.verdict;
}

export function nextRound(run: Pick<Run, "review_history" | "review_cycle">): number {
  return run.review_history.filter(({ cycle }) => cycle === run.review_cycle).length + 1;
}

/** One lens a round. A round that could publish takes them all, unless the others have passed this very commit. */
export function lensesFor(round: number, commit: string, history: ReviewEntry[], limits: ReviewLimits): Lens[] {
  const own = LENSES.filter((_, index) => index === (round - 1) % LENSES.length);
  if (round < limits.min_iterations) return own;
  const passes = history.filter((entry) => entry.commit === commit && entry.verdict === "PASS");
  const covered = new Set([...own, ...passes.flatMap((entry) => entry.lenses)]);
  return covered.size === LENSES.length ? own : [...LENSES];
}

/** The legs of the two matrices: the rounds that are sure to be needed, and those that a FAIL may add. */
export function remainingRounds(round: number, limits: ReviewLimits): { sure: number[]; extra: number[] } {
  const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const lastSure = Math.max(round, limits.min_iterations);
  return { sure: range(round, lastSure), extra: range(lastSure + 1, limits.max_iterations) };
}
