import type { Config } from "../config/schema.js";
import type { PlannedTask } from "./protocol.js";

/** The time limit of one round, if the task has one. A planner cannot know how slow the executor's model is. */
export function timeLimitOf(task: PlannedTask, config: Config): number | null {
  return task.timeout_ms ? Math.max(task.timeout_ms, config.tasks.min_timeout_ms ?? 0) : null;
}
