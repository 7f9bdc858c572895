import type { PlannedTask } from "../run/protocol.js";
import type { QueueLimits } from "../run/queue.js";
import type { RetryLimits } from "../run/transitions.js";
import type { Config } from "./schema.js";

export function retryLimits({ server, agents }: Config): RetryLimits {
  return { ...server, max_retries: agents.executor.max_retries };
}

export function queueLimits({ server, budget }: Config): QueueLimits {
  return { ...server, ...budget };
}

/**
 * The time limit of one round, if the task has one. It has a floor, because the planner cannot know how slow the
 * executor's model is.
 */
export function timeLimitOf(task: PlannedTask, config: Config): number | null {
  return task.timeout_ms ? Math.max(task.timeout_ms, config.tasks.min_timeout_ms ?? 0) : null;
}
