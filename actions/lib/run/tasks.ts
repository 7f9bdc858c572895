import type { PlannedTask } from "./protocol.js";
import type { Criterion, Run, Task } from "./schema.js";

type Schedule = Pick<Run, "tasks"> & Partial<Pick<Run, "sprints">>;

/** The tasks that have not been replaced. A replaced task has passed its criteria to its successors. */
export function liveTasks(run: Pick<Run, "tasks">): Task[] {
  return run.tasks.filter((task) => task.replaced_by.length === 0);
}

export function criteriaOf(run: Pick<Run, "tasks">): Criterion[] {
  return liveTasks(run).flatMap((task) => task.acceptance_criteria);
}

/** The sprint under way, or the next to start. */
export const openSprint = ({ sprints }: Schedule) => sprints?.find(({ accepted_at }) => accepted_at === null);

export const hasLaterSprint = (run: Schedule) => (openSprint(run)?.number ?? Infinity) < (run.sprints?.length ?? 0);

/** The live tasks, less those of later sprints. */
export function dueTasks(run: Schedule): Task[] {
  const last = openSprint(run)?.number ?? Infinity;
  return liveTasks(run).filter(({ sprint }) => (sprint ?? 0) <= last);
}

/** The criteria that the work so far is held to. */
export const dueCriteria = (run: Schedule) => criteriaOf({ tasks: dueTasks(run) });

export function commandsOf(criteria: readonly { command?: string | null }[]): string[] {
  return [...new Set(criteria.flatMap(({ command }) => (command ? [command] : [])))];
}

/** Turns a planned task into a stored one. From here on only an amendment changes its criteria. */
export function newTask(planned: PlannedTask): Task {
  const criteria = planned.acceptance_criteria.map(({ description, spec, command }, index): Criterion => ({
    id: `${planned.task_id}.${index + 1}`,
    description,
    spec: spec ?? null,
    command: command?.trim() || null,
    before: null,
    without_change: null,
    after: null,
  }));
  return {
    ...planned,
    acceptance_criteria: criteria,
    status: "pending",
    execution_status: null,
    acceptance_status: null,
    sprint: null,
    rounds: 0,
    failures_in_a_row: 0,
    rejection: null,
    draft_commit: null,
    commit: null,
    replaced_by: [],
  };
}

const FAILURES_UNTIL_BLOCKED = 2;

export function statusAfterFailure({ failures_in_a_row }: Task): Task["status"] {
  return failures_in_a_row < FAILURES_UNTIL_BLOCKED ? "failed" : "blocked";
}

export function taskById(run: Pick<Run, "tasks">, id: string): Task {
  const task = run.tasks.find(({ task_id }) => task_id === id);
  if (!task) throw new Error(`The run has no task ${id}`);
  return task;
}

/** The due tasks whose dependencies are accepted, most urgent first; the plan's order breaks ties. */
export function readyTasks(run: Schedule): Task[] {
  const completed = new Set(run.tasks.filter(({ status }) => status === "completed").map(({ task_id }) => task_id));
  const urgency = (task: Task) => task.priority ?? Number.MAX_SAFE_INTEGER;
  return dueTasks(run)
    .filter(({ status }) => status !== "completed" && status !== "blocked")
    .filter((task) => task.depends_on.every((id) => completed.has(id)))
    .sort((a, b) => urgency(a) - urgency(b));
}

/**
 * The tasks that take a blocked one's place. All get its dependencies and constraints. The last comes after the
 * others and carries its criteria unchanged, so that a replan can add to them but never drop or weaken one.
 */
export function successorsOf(blocked: Task, planned: PlannedTask[]): Task[] {
  const tasks = planned.map(newTask);
  const ids = tasks.map(({ task_id }) => task_id);
  const isNeeded = (task: Task) => tasks.some((other) => other !== task && other.depends_on.includes(task.task_id));
  const last = tasks.findLast((task) => !isNeeded(task));
  for (const task of tasks) {
    const needs = [...blocked.depends_on, ...task.depends_on, ...(task === last ? ids : [])];
    task.depends_on = [...new Set(needs)].filter((id) => id !== blocked.task_id && id !== task.task_id);
    task.constraints = [...new Set([...blocked.constraints, ...task.constraints])];
    task.priority ??= blocked.priority;
    task.sprint = blocked.sprint;
    task.escalated = blocked.escalated;
    if (task !== last) continue;
    task.last_failure = blocked.last_failure;
    const inherited = blocked.acceptance_criteria.map((criterion) => ({ ...criterion, after: null }));
    const keyOf = ({ command, description }: Criterion) => command ?? description;
    const added = task.acceptance_criteria.filter((own) => !inherited.some((old) => keyOf(old) === keyOf(own)));
    task.acceptance_criteria = [...inherited, ...added];
  }
  return tasks;
}

export function replaceTask(run: Pick<Run, "tasks">, blockedId: string, successors: Task[]): void {
  const blocked = taskById(run, blockedId);
  blocked.replaced_by = successors.map(({ task_id }) => task_id);
  // The first successor to start takes over the draft. The others get it once that one is accepted.
  const heir = successors.find(({ depends_on }) => successors.every(({ task_id }) => !depends_on.includes(task_id)));
  if (heir && blocked.draft_commit) {
    heir.draft_commit = blocked.draft_commit;
    heir.rejection = `The tree holds the work on ${blockedId}, which was not accepted. Keep what is right, and undo the rest.\n\n${blocked.rejection}`;
  }
  blocked.draft_commit = null;
  for (const task of run.tasks) {
    task.depends_on = task.depends_on.flatMap((id) => (id === blockedId ? blocked.replaced_by : [id]));
  }
  run.tasks.splice(run.tasks.indexOf(blocked) + 1, 0, ...successors);
}

/** The task of the first plan that `task` descends from, and every task that has taken over from it. */
export function familyOf(run: Pick<Run, "tasks">, task: Task): Task[] {
  const parent = run.tasks.find(({ replaced_by }) => replaced_by.includes(task.task_id));
  if (parent) return familyOf(run, parent);
  const withSuccessors = (from: Task): Task[] => [
    from,
    ...from.replaced_by.flatMap((id) => withSuccessors(taskById(run, id))),
  ];
  return withSuccessors(task);
}

/**
 * Planners often reuse task ids in a replan. Each id that is taken is replaced by the blocked task's id and a number.
 */
export function withFreshIds(run: Pick<Run, "tasks">, planned: PlannedTask[], blocked: Task): PlannedTask[] {
  const fresh = new Map<string, string>();
  const used = new Set([...run.tasks, ...planned].map(({ task_id }) => task_id));
  const numbered = (number: number) => `${blocked.task_id.slice(-56)}-${number}`;
  let number = 1;
  for (const { task_id } of planned) {
    if (!run.tasks.some((task) => task.task_id === task_id)) continue;
    while (used.has(numbered(number))) number += 1;
    fresh.set(task_id, numbered(number++));
  }
  const renamed = (id: string) => fresh.get(id) ?? id;
  return planned.map((task) => ({ ...task, task_id: renamed(task.task_id), depends_on: task.depends_on.map(renamed) }));
}
