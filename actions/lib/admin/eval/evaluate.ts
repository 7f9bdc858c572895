import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { Failure, messageOf } from "../../base/failure.js";
import type { Log } from "../../report/log.js";
import { remove } from "../../workspace/folders.js";
import { ARM_NAMES, trialLine, trialSchema, type Arm, type EvalTrial } from "./score.js";
import type { EvalTask } from "./task.js";
import { Stand, type Contender, type Miss, type Venue } from "./trial.js";

async function writeWhole(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, path);
}

/** The folder of one config's results: a file for each task and arm, and what is made from them. */
export class Results {
  private constructor(readonly dir: string) {}

  static async open(dir: string): Promise<Results> {
    try {
      await mkdir(join(dir, "tasks"), { recursive: true });
      await writeFile(join(dir, ".gitignore"), "*\n");
    } catch (error) {
      throw new Failure(
        "config",
        `Could not write results in ${dir}. Name another folder with --out. (${messageOf(error)})`,
      );
    }
    return new Results(dir);
  }

  /** Null when there is none, or the task has changed since. */
  async read(task: EvalTask, arm: Arm): Promise<EvalTrial | null> {
    const path = this.pathOf(task.id, arm);
    try {
      const trial = trialSchema.parse(JSON.parse(await readFile(path, "utf8")));
      return trial.task_digest === task.digest ? trial : null;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
      throw new Failure("config", `${path} cannot be read as a result. Delete it, and that task is run again.`);
    }
  }

  save(trial: EvalTrial): Promise<void> {
    return writeWhole(this.pathOf(trial.task, trial.arm), `${JSON.stringify(trial, null, 2)}\n`);
  }

  /** An empty folder for one trial's repository, in place of any earlier one. */
  async folderFor(task: EvalTask, arm: Arm): Promise<string> {
    const folder = join(this.dir, "tasks", task.id);
    await mkdir(folder, { recursive: true });
    for (const name of await readdir(folder)) if (name.startsWith(`${arm}-`)) await remove(join(folder, name));
    return mkdtemp(join(folder, `${arm}-`));
  }

  /** What `write` last wrote under this name, or nothing. */
  async written(name: string): Promise<string> {
    return existsSync(join(this.dir, name)) ? readFile(join(this.dir, name), "utf8") : "";
  }

  async write(name: string, text: string): Promise<string> {
    await writeWhole(join(this.dir, name), text);
    return join(this.dir, name);
  }

  private pathOf(task: string, arm: Arm): string {
    return join(this.dir, "tasks", task, `${arm}.json`);
  }
}

/** More than one task's arms, so that a task which a provider always refuses does not block the rest. */
const MOST_MISSES_IN_A_ROW = 3;

interface Programme {
  tasks: EvalTask[];
  arms: readonly Arm[];
  contenders: Record<Arm, Contender>;
  jobs: number;
  /** No trial starts after this time, in milliseconds since the epoch. */
  deadline: number;
  results: Results;
  log: Log;
  signal: AbortSignal;
}

export interface Evaluation {
  trials: EvalTrial[];
  /** The trials that have no result, which the next start runs. */
  missing: (Miss & { task: string; arm: Arm })[];
}

/** Runs each task through every arm that has no stored result, one task's arms together. */
export async function evaluate(venue: Venue, programme: Programme): Promise<Evaluation> {
  const { tasks, arms, contenders, results, log, signal } = programme;
  const slots: (Partial<Miss> & { task: EvalTask; arm: Arm; trial: EvalTrial | null })[] = [];
  for (const task of tasks) for (const arm of arms) slots.push({ task, arm, trial: await results.read(task, arm) });
  const count = () => `[${slots.filter(({ trial }) => trial).length}/${slots.length}]`;
  if (slots.some(({ trial }) => trial)) log.info(`${count()} Resuming, with the results that are stored.`);
  const { max_usd_per_day } = venue.config.budget;
  let misses = 0;
  let spent = 0;

  function whyNotStart(): string | undefined {
    if (signal.aborted) return "Interrupted.";
    if (misses >= MOST_MISSES_IN_A_ROW)
      return `Not started, after ${MOST_MISSES_IN_A_ROW} trials in a row gave no result.`;
    if (spent >= max_usd_per_day) return `Not started, since budget.max_usd_per_day (${max_usd_per_day}) is spent.`;
    return Date.now() >= programme.deadline ? "Not started within the time limit." : undefined;
  }

  async function fill(slot: (typeof slots)[number], stand: Stand): Promise<void> {
    const { task, arm } = slot;
    const name = `${task.id}, ${ARM_NAMES[arm]}`;
    log.info(`${count()} ${name}: started`);
    const dir = await results.folderFor(task, arm);
    const trial = await stand.try(arm, contenders[arm], dir);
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

  await pLimit(programme.jobs).map(tasks, async (task) => {
    const due = slots.filter((slot) => slot.task === task && slot.trial === null);
    if (due.length === 0 || whyNotStart()) return;
    try {
      await Stand.with(venue, task, async (stand) => {
        log.info(`${count()} ${task.id}: preparing`);
        const flaw = await stand.flaw();
        if (flaw) throw new Failure("setting", `${flaw.problem}\n${flaw.output}`.trim());
        for (const slot of due) if (!whyNotStart()) await fill(slot, stand);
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
