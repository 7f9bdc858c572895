import pLimit from "p-limit";
import { Failure } from "../../base/failure.js";
import type { Log } from "../../report/log.js";
import type { Results } from "./results.js";
import { ARM_NAMES, trialLine, type Arm, type EvalTrial } from "./score.js";
import type { EvalTask } from "./task.js";
import { PreparedTask, type ArmRunner, type EvalContext, type NoResult } from "./trial.js";

/** This exceeds the number of arms, so that a single task which a provider always refuses does not block the rest. */
const MOST_MISSES_IN_A_ROW = 3;

interface EvalPlan {
  tasks: EvalTask[];
  arms: readonly Arm[];
  runners: Record<Arm, ArmRunner>;
  jobs: number;
  /** No trial starts after this time, in milliseconds since the epoch. */
  deadline: number;
  /** What all the trials may cost together, and the setting that says so. */
  limit: { usd: number; setting: string };
  results: Results;
  log: Log;
  signal: AbortSignal;
}

export interface Evaluation {
  trials: EvalTrial[];
  /** The trials that have no result yet. Running the command again tries them. */
  missing: (NoResult & { task: string; arm: Arm })[];
}

/** Runs each task through every arm that has no stored result, one task's arms together. */
export async function evaluate(context: EvalContext, plan: EvalPlan): Promise<Evaluation> {
  const { tasks, arms, runners, limit, results, log, signal } = plan;
  const slots: (Partial<NoResult> & { task: EvalTask; arm: Arm; trial: EvalTrial | null })[] = [];
  for (const task of tasks) for (const arm of arms) slots.push({ task, arm, trial: await results.read(task, arm) });
  const count = () => `[${slots.filter(({ trial }) => trial).length}/${slots.length}]`;
  if (slots.some(({ trial }) => trial)) log.info(`${count()} Resuming, with the results that are stored.`);
  let misses = 0;
  let spent = 0;

  function whyNotStart(): string | undefined {
    if (signal.aborted) return "Interrupted.";
    if (misses >= MOST_MISSES_IN_A_ROW)
      return `Not started, after ${MOST_MISSES_IN_A_ROW} trials in a row gave no result.`;
    if (spent >= limit.usd) return `Not started, since ${limit.setting} (${limit.usd}) is spent.`;
    return Date.now() >= plan.deadline ? "Not started within the time limit." : undefined;
  }

  async function fill(slot: (typeof slots)[number], prepared: PreparedTask): Promise<void> {
    const { task, arm } = slot;
    const usdLeft = limit.usd - spent;
    const name = `${task.id}, ${ARM_NAMES[arm]}`;
    log.info(`${count()} ${name}: started`);
    const dir = await results.folderFor(task, arm);
    const trial = await prepared.runTrial(arm, runners[arm], dir, usdLeft);
    spent += trial.cost_usd;
    if ("reason" in trial) {
      misses += 1;
      Object.assign(slot, trial);
      log.warn(`${name}: no result. ${trial.reason}`);
      return;
    }
    misses = 0;
    await results.save(trial);
    slot.trial = trial;
    log.info(`${count()} ${name}: ${trialLine(trial)}`);
  }

  await pLimit(plan.jobs).map(tasks, async (task) => {
    const due = slots.filter((slot) => slot.task === task && slot.trial === null);
    if (due.length === 0 || whyNotStart()) return;
    try {
      await PreparedTask.with(context, task, async (prepared) => {
        log.info(`${count()} ${task.id}: preparing`);
        const flaw = (await prepared.judge?.replay(task.fix))?.flaw;
        if (flaw) throw new Failure("setting", `${flaw.problem}\n${flaw.output}`.trim());
        for (const slot of due) if (!whyNotStart()) await fill(slot, prepared);
      });
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Failure)) throw error;
      log.warn(`${task.id}: no result. ${error.message}`);
      for (const slot of due) slot.reason ??= error.message;
    }
  });

  return {
    trials: slots.flatMap(({ trial }) => trial ?? []),
    missing: slots
      .filter(({ trial }) => trial === null)
      .map(({ task, arm, reason = whyNotStart() ?? "Not started.", cost_usd = 0 }) => ({
        task: task.id,
        arm,
        reason,
        cost_usd,
      })),
  };
}
