import type { Arm, Score, Trial } from "../run/eval-score.js";
import { cost, counted, dotted, duration, grouped } from "./wording.js";

export const ARM_NAMES: Record<Arm, string> = { single: "single pass", pipeline: "pipeline" };

const OUTCOME_NAMES: Record<Trial["outcome"], string> = {
  resolved: "resolved",
  false_success: "FALSE SUCCESS",
  not_offered: "not offered",
  unscored: "offered",
};

export const TRIAL_HEADINGS = ["Outcome", "Rounds", "Reviews", "Tokens", "Cost", "Time"];

const tokensOf = (trial: Trial) => grouped(trial.prompt_tokens + trial.completion_tokens);

export function trialCells(trial: Trial): string[] {
  const price = trial.cost_usd === 0 && trial.unpriced_tokens > 0 ? "unknown" : cost(trial);
  const counts = [trial.rounds, trial.reviews].map(String);
  return [OUTCOME_NAMES[trial.outcome], ...counts, tokensOf(trial), price, duration(trial.duration_ms)];
}

export function trialLine(trial: Trial): string {
  const { outcome, rounds, duration_ms } = trial;
  return dotted([OUTCOME_NAMES[outcome], counted(rounds, "round"), `${tokensOf(trial)} tokens`, duration(duration_ms)]);
}

function share(part: number | null, whole: number): string {
  if (part === null) return "not scored here";
  return whole === 0 ? "0 of 0" : `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}

const FIGURES: Record<string, (score: Score) => string> = {
  "Resolved, of tasks": ({ resolved, tasks }) => share(resolved, tasks),
  "Offered, of tasks": ({ offered, tasks }) => share(offered, tasks),
  "False successes, of offered": ({ false_successes, offered }) => share(false_successes, offered),
  "Executor rounds": ({ rounds }) => grouped(rounds),
  "Review rounds": ({ reviews }) => grouped(reviews),
  "Tokens in": ({ prompt_tokens, cached_tokens }) => `${grouped(prompt_tokens)} (${grouped(cached_tokens)} cached)`,
  "Tokens out": ({ completion_tokens }) => grouped(completion_tokens),
  Cost: cost,
  Time: ({ duration_ms }) => duration(duration_ms),
};

/** A row for each figure, and a column for each arm. */
export function scoreRows(scores: [Arm, Score][]): string[][] {
  const figures = Object.entries(FIGURES).map(([name, show]) => [name, ...scores.map(([, score]) => show(score))]);
  return [["", ...scores.map(([arm]) => ARM_NAMES[arm])], ...figures];
}
