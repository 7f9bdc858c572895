import type { Plan, PlannedTask } from "./protocol.js";
import type { Run, Task } from "./schema.js";
import { dueTasks, liveTasks, replaceTask, successorsOf } from "./tasks.js";

const MAX_TASKS = 200;
const MAX_PLAN_CHARACTERS = 200_000;

export function cycleIn(tasks: PlannedTask[]): string[] | null {
  const needs = new Map(tasks.map((task) => [task.task_id, task.depends_on]));
  const cleared = new Set<string>();
  const visit = (id: string, path: string[]): string[] | null => {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    if (cleared.has(id)) return null;
    for (const next of needs.get(id) ?? []) {
      const cycle = visit(next, [...path, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return null;
  };
  return tasks.map((task) => visit(task.task_id, [])).find((cycle) => cycle !== null) ?? null;
}

/**
 * Why a plan cannot be scheduled, in words for the planner.
 * `earlier` are the run's tasks that a replan joins: it may depend on them, and may not reuse their ids.
 */
export function planProblems(plan: Plan, earlier: PlannedTask[] = []): string[] {
  if (plan.tasks.length > MAX_TASKS || JSON.stringify(plan).length > MAX_PLAN_CHARACTERS) {
    return [`A plan may hold ${MAX_TASKS} tasks and ${MAX_PLAN_CHARACTERS} characters. Make it shorter.`];
  }
  const all = [...earlier, ...plan.tasks];
  const problems: string[] = [];
  for (const task of plan.tasks) {
    const { task_id: id, acceptance_criteria: criteria } = task;
    if (all.find((other) => other.task_id === id) !== task) problems.push(`The task id ${id} is already in use.`);
    for (const need of task.depends_on) {
      if (!all.some((other) => other.task_id === need)) problems.push(`${id} depends on ${need}, which is no task.`);
    }
    if (criteria.length === 0) problems.push(`${id} has no acceptance criterion.`);
    else if (["code", "test"].includes(task.task_type) && !criteria.some(({ command }) => command?.trim())) {
      problems.push(`${id} is a ${task.task_type} task, so at least one of its criteria needs a command.`);
    }
  }
  const cycle = cycleIn(all);
  if (cycle) problems.push(`The dependencies form a cycle: ${cycle.join(" -> ")}.`);
  return problems;
}

/** Why the graph would not work with the proposal in the blocked task's place. */
export function replanProblems(run: Pick<Run, "tasks" | "sprints">, blocked: Task, proposal: Plan): string[] {
  const trial = { tasks: structuredClone(run.tasks) };
  const successors = successorsOf(blocked, proposal.tasks);
  replaceTask(trial, blocked.task_id, successors);
  // A replaced task is never completed, so nothing may wait for one.
  const others = liveTasks(trial).filter((task) => !successors.includes(task));
  const due = dueTasks(run);
  const tooLate = liveTasks(run)
    .filter((task) => !due.includes(task) && successors.some(({ depends_on }) => depends_on.includes(task.task_id)))
    .map(({ task_id }) => `${task_id} belongs to a later sprint, so no new task may depend on it.`);
  return [...planProblems({ ...proposal, tasks: successors }, others), ...tooLate];
}
