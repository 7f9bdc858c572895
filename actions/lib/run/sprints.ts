import type { Task } from "./schema.js";
import { readyTasks } from "./tasks.js";

/** Groups a large plan into even sprints, in the order that its tasks will start. None waits for a later sprint's. */
export function assignSprints(tasks: Task[], size: number): void {
  if (tasks.length <= size) return;
  const count = Math.ceil(tasks.length / size);
  const trial = { tasks: tasks.map((task) => ({ ...task })) };
  for (let started = 0; started < tasks.length; started++) {
    const [next] = readyTasks(trial);
    const task = tasks.find(({ task_id }) => task_id === next?.task_id);
    if (!next || !task) return;
    next.status = "completed";
    task.sprint = Math.floor((started * count) / tasks.length) + 1;
  }
}
