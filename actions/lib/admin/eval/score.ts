import { z } from "zod";
import type { FailureCode } from "../../base/failure.js";
import { cost, counted, dotted, duration, withCommas } from "../../report/wording.js";
import type { Run } from "../../run/schema.js";

/**
 * The two sides of the comparison, in the order they run. The cheap arm is first, so that little is wasted when the
 * time limit falls between a task's two trials.
 */
export const ARMS = ["single", "pipeline"] as const;
export type Arm = (typeof ARMS)[number];

const amountsSchema = z.object({
  rounds: z.number(),
  reviews: z.number(),
  calls: z.number(),
  prompt_tokens: z.number(),
  cached_tokens: z.number(),
  completion_tokens: z.number(),
  unpriced_tokens: z.number(),
  cost_usd: z.number(),
  duration_ms: z.number(),
});

/** The result of running one arm on one task. */
export const trialSchema = amountsSchema.extend({
  task: z.string(),
  task_digest: z.string(),
  arm: z.enum(ARMS),
  /** `unscored`: a change was offered, and the task has no tests to run here. */
  outcome: z.enum(["resolved", "false_success", "not_offered", "unscored"]),
  /** Why nothing was offered, or what the hidden tests printed. */
  detail: z.string(),
  patch: z.string(),
  /** The models that answered, including any fallback. */
  models: z.array(z.string()),
  /** The folder that holds the run's branches and traces. */
  repository: z.string(),
});

export type EvalTrial = z.infer<typeof trialSchema>;
type Amounts = z.infer<typeof amountsSchema>;

export interface Score extends Amounts {
  tasks: number;
  offered: number;
  /** This and the next three are null when the tasks are not scored here. A rate is also null when its divisor is 0. */
  resolved: number | null;
  false_successes: number | null;
  /** As a share of the tasks. */
  resolved_rate: number | null;
  /** As a share of the changes offered. */
  false_success_rate: number | null;
  /** The 95% interval of each rate. */
  resolved_interval: Interval | null;
  false_success_interval: Interval | null;
}

type Interval = [low: number, high: number];

const Z_95 = 1.96;

/** Wilson's score interval, which stays sound for few trials and for rates of 0 and 1. */
function intervalOf(part: number, whole: number): Interval {
  const squared = Z_95 ** 2;
  const centre = (part + squared / 2) / (whole + squared);
  const reach = (Z_95 * Math.sqrt((part * (whole - part)) / whole + squared / 4)) / (whole + squared);
  return [part === 0 ? 0 : centre - reach, part === whole ? 1 : centre + reach];
}

const ENVIRONMENT_FAILURES: FailureCode[] = [
  "provider_down",
  "model_refused",
  "network",
  "setup_failed",
  "base_red",
  "config",
  "setting",
  "sandbox",
  "disk_full",
  "state",
];

/**
 * Whether a run counts towards the score. An outage, a bad key or an interruption says nothing about the model, whereas
 * a spent budget or a question does.
 */
export function isResult({ status, error_code }: Pick<Run, "status" | "error_code">): boolean {
  const hasStopped = status === "succeeded" || status === "failed" || status === "waiting";
  return hasStopped && !ENVIRONMENT_FAILURES.some((code) => code === error_code);
}

/** The trials of the tasks that have a result in every one of the arms, so that each arm has the same tasks. */
export function comparable(trials: EvalTrial[], arms: readonly Arm[]): EvalTrial[] {
  const done = new Set(trials.map(({ task, arm }) => `${task}/${arm}`));
  return trials.filter(({ task }) => arms.every((arm) => done.has(`${task}/${arm}`)));
}

export function scoreOf(trials: EvalTrial[], isScored: boolean): Score {
  const count = (outcome: EvalTrial["outcome"]) => trials.filter((trial) => trial.outcome === outcome).length;
  const rate = (part: number, whole: number) => (isScored && whole > 0 ? part / whole : null);
  const interval = (part: number, whole: number) => (isScored && whole > 0 ? intervalOf(part, whole) : null);
  const sum = (key: keyof Amounts) => [key, trials.reduce((total, trial) => total + trial[key], 0)];
  const offered = trials.length - count("not_offered");
  return {
    tasks: trials.length,
    offered,
    resolved: isScored ? count("resolved") : null,
    false_successes: isScored ? count("false_success") : null,
    resolved_rate: rate(count("resolved"), trials.length),
    false_success_rate: rate(count("false_success"), offered),
    resolved_interval: interval(count("resolved"), trials.length),
    false_success_interval: interval(count("false_success"), offered),
    ...(Object.fromEntries(amountsSchema.keyof().options.map(sum)) as Amounts),
  };
}

export const ARM_NAMES: Record<Arm, string> = { single: "single pass", pipeline: "pipeline" };

const OUTCOME_NAMES: Record<EvalTrial["outcome"], string> = {
  resolved: "resolved",
  false_success: "FALSE SUCCESS",
  not_offered: "not offered",
  unscored: "offered",
};

export const TRIAL_HEADINGS = ["Outcome", "Rounds", "Reviews", "Tokens", "Cost", "Time"];

const tokensOf = (trial: EvalTrial) => withCommas(trial.prompt_tokens + trial.completion_tokens);

export function trialCells(trial: EvalTrial): string[] {
  const price = trial.cost_usd === 0 && trial.unpriced_tokens > 0 ? "unknown" : cost(trial);
  const counts = [trial.rounds, trial.reviews].map(String);
  return [OUTCOME_NAMES[trial.outcome], ...counts, tokensOf(trial), price, duration(trial.duration_ms)];
}

export function trialLine(trial: EvalTrial): string {
  const { outcome, rounds, duration_ms } = trial;
  return dotted([OUTCOME_NAMES[outcome], counted(rounds, "round"), `${tokensOf(trial)} tokens`, duration(duration_ms)]);
}

export function share(part: number | null, whole: number): string {
  if (part === null) return "not scored here";
  return whole === 0 ? "0 of 0" : `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}

const range = (interval: Interval | null) => interval?.map((end) => `${Math.round(100 * end)}%`).join(" to ") ?? "";

const FIGURES: Record<string, (score: Score) => string> = {
  "Resolved, of tasks": ({ resolved, tasks }) => share(resolved, tasks),
  "Resolved, 95% interval": ({ resolved_interval }) => range(resolved_interval),
  "Offered, of tasks": ({ offered, tasks }) => share(offered, tasks),
  "False successes, of offered": ({ false_successes, offered }) => share(false_successes, offered),
  "False successes, 95% interval": ({ false_success_interval }) => range(false_success_interval),
  "Executor rounds": ({ rounds }) => withCommas(rounds),
  "Review rounds": ({ reviews }) => withCommas(reviews),
  "Tokens in": ({ prompt_tokens, cached_tokens }) =>
    `${withCommas(prompt_tokens)} (${withCommas(cached_tokens)} cached)`,
  "Tokens out": ({ completion_tokens }) => withCommas(completion_tokens),
  Cost: cost,
  "Cost, per resolved task": ({ resolved, cost_usd, unpriced_tokens }) =>
    resolved ? cost({ cost_usd: cost_usd / resolved, unpriced_tokens: Math.round(unpriced_tokens / resolved) }) : "",
  Time: ({ duration_ms }) => duration(duration_ms),
  "Time, per task": ({ duration_ms, tasks }) => duration(duration_ms / tasks),
};

/** A row for each figure, and a column for each arm. */
export function scoreRows(scores: [Arm, Score][]): string[][] {
  const figures = Object.entries(FIGURES).map(([name, show]) => [name, ...scores.map(([, score]) => show(score))]);
  return [["", ...scores.map(([arm]) => ARM_NAMES[arm])], ...figures.filter(([, ...cells]) => cells.some(Boolean))];
}
