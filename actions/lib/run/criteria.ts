import type { Criterion, Run, Task } from "./schema.js";

/** The tasks that still count: a replaced one has handed its criteria on. */
export function liveTasks(run: Pick<Run, "tasks">): Task[] {
  return run.tasks.filter((task) => task.replaced_by.length === 0);
}

export function criteriaOf(run: Pick<Run, "tasks">): Criterion[] {
  return liveTasks(run).flatMap((task) => task.acceptance_criteria);
}

export function commandsOf(criteria: readonly { command?: string | null }[]): string[] {
  return [...new Set(criteria.flatMap(({ command }) => (command ? [command] : [])))];
}
