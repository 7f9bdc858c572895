// A large plan is done a sprint at a time. The next starts only when the work so far passes as a whole.
import { someOf } from "../base/text.js";
import type { Plan } from "./protocol.js";
import type { Run, Task } from "./schema.js";
import { liveTasks, openSprint, readyTasks } from "./tasks.js";
import { addMilestone, plannedAt } from "./transitions.js";
import type { Sprint } from "./work-schema.js";

/** A task is sized for one to three rounds. */
const ROUNDS_A_TASK = 2;
const LONGEST_GOAL = 300;

/** The order in which the tasks would start, one at a time. */
function inStartOrder(tasks: Task[]): Task[] {
  const trial = { tasks: tasks.map((task) => ({ ...task })) };
  return tasks.flatMap(() => {
    const [next] = readyTasks(trial);
    if (next) next.status = "completed";
    return tasks.filter(({ task_id }) => task_id === next?.task_id);
  });
}

function evenParts<T>(items: T[], size: number): T[][] {
  const count = Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, part) =>
    items.filter((_, index) => Math.floor((index * count) / items.length) === part),
  );
}

/**
 * Numbers the tasks' sprints and returns them: none if one would hold every task. The planner's grouping is mended
 * here, since sending it back would cost a call. A task goes no earlier than what it depends on, one that no sprint
 * names goes last, and a sprint over `size` is divided.
 */
export function assignSprints(tasks: Task[], size: number, planned: Plan["sprints"] = []): Sprint[] {
  const ordered = inStartOrder(tasks);
  const place = new Map<string, number>();
  for (const { task_id: id, depends_on } of ordered) {
    const named = planned.findIndex((sprint) => sprint.tasks.includes(id));
    const needed = depends_on.map((need) => place.get(need) ?? 0);
    place.set(id, Math.max(0, named < 0 ? planned.length - 1 : named, ...needed));
  }
  const groups = (planned.length > 0 ? planned : [null]).flatMap((given, index) => {
    const own = ordered.filter(({ task_id }) => place.get(task_id) === index);
    return evenParts(own, size).map((part, number, parts) => {
      const goal = given?.goal.trim().slice(0, LONGEST_GOAL);
      const rounds = given?.rounds ? (given.rounds * part.length) / own.length : ROUNDS_A_TASK * part.length;
      return {
        part,
        goal: goal
          ? goal + (parts.length > 1 ? ` (part ${number + 1} of ${parts.length})` : "")
          : someOf(part.map(({ title }) => title)).slice(0, LONGEST_GOAL),
        estimated_rounds: Math.max(part.length, Math.round(rounds)),
      };
    });
  });
  if (groups.length < 2) return [];
  return groups.map(({ part, ...sprint }, index) => {
    for (const task of part) task.sprint = index + 1;
    return { number: index + 1, ...sprint, approval: null, accepted_at: null };
  });
}

export const tasksIn = (run: Run, { number }: Sprint) => liveTasks(run).filter(({ sprint }) => sprint === number);

/** The rounds of its tasks so far, those that were replaced included. */
export function roundsIn({ tasks }: Run, { number }: Sprint): number {
  return tasks.reduce((sum, { sprint, rounds }) => sum + (sprint === number ? rounds : 0), 0);
}

/** Called when the checks have passed on all the work so far. */
export function acceptSprint(run: Run, now: Date): void {
  const sprint = openSprint(run);
  if (!sprint) return;
  sprint.accepted_at = now.toISOString();
  addMilestone(run, `sprint ${sprint.number}`, now);
}

/** The sprint that an approval would start. Null when it is the plan that would be approved. */
export function sprintToApprove(run: Run): Sprint | null {
  const sprint = openSprint(run);
  return sprint && sprint.number > 1 && sprint.approval === null ? sprint : null;
}

/** When there was last something new to approve. An approval from before then was about something else. */
export function approvalDueSince(run: Run): string | undefined {
  return run.sprints.findLast(({ accepted_at }) => accepted_at !== null)?.accepted_at ?? plannedAt(run);
}
