import { Failure } from "../../base/failure.js";
import { liveTasks, readyTasks } from "../../run/tasks.js";
import type { Job } from "../job/job.js";
import { replan } from "./replan.js";
import { taskRound } from "./task-round.js";

/** The comment follows the tasks, but a long plan must not spend the token's writes on it. */
const COMMENT_INTERVAL_MS = 30_000;

/** The outer loop: it runs the task graph until every task is accepted, and calls no model itself. */
export async function runTasks(job: Job): Promise<void> {
  const underWay = new Map<string, Promise<void>>();
  const refusals: Failure[] = [];
  const stop = (error: unknown) => {
    // A spent budget starts nothing more, but the rounds that it has paid for may finish.
    if (error instanceof Failure && error.code === "budget") refusals.push(error);
    else job.abort(error);
  };
  const start = (id: string, step: Promise<void>) =>
    underWay.set(
      id,
      step.catch(stop).finally(() => underWay.delete(id)),
    );
  let shownAt = Date.now();

  while (!job.signal.aborted && refusals.length === 0) {
    const blocked = liveTasks(job.run).find(({ status }) => status === "blocked");
    const replanning = liveTasks(job.run).some(({ task_id, status }) => status === "blocked" && underWay.has(task_id));
    if (blocked && !replanning) start(blocked.task_id, replan(job, blocked));
    for (const task of readyTasks(job.run)) {
      if (underWay.size >= job.config.tasks.max_parallel) break;
      if (!underWay.has(task.task_id)) start(task.task_id, taskRound(job, task));
    }
    if (underWay.size === 0) return;
    await Promise.race(underWay.values());
    if (job.signal.aborted || Date.now() - shownAt < COMMENT_INTERVAL_MS) continue;
    shownAt = Date.now();
    await job.show();
  }
  // Each round saves its unfinished work and releases its worktree before the failure is recorded.
  await Promise.all(underWay.values());
  job.abort(refusals[0]);
  throw job.signal.reason;
}
