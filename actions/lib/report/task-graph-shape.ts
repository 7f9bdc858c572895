import type { Task } from "../run/schema.js";

/** One box of the drawing: a task, or several that are shown as one. */
export interface Box {
  tasks: Task[];
  /** The places of the boxes that it waits for, less those that it already waits for through another. */
  after: number[];
  /** How many boxes come before it, on the longest path. */
  depth: number;
}

/** Each task after those that it depends on, and otherwise by sprint and as planned. */
export function inWorkOrder(tasks: Task[]): Task[] {
  const byId = new Map(tasks.map((task) => [task.task_id, task]));
  const seen = new Set<Task>();
  const ordered: Task[] = [];
  function visit(task: Task | undefined): void {
    if (task === undefined || seen.has(task)) return;
    seen.add(task);
    for (const id of task.depends_on) visit(byId.get(id));
    ordered.push(task);
  }
  [...tasks].sort((a, b) => (a.sprint ?? 0) - (b.sprint ?? 0)).forEach(visit);
  return ordered;
}

/** `groups` come in work order. */
export function boxesOf(groups: Task[][]): Box[] {
  const placeOf = new Map(groups.flatMap((tasks, place) => tasks.map(({ task_id }) => [task_id, place] as const)));
  const ancestors: Set<number>[] = [];
  const boxes: Box[] = [];
  for (const [place, tasks] of groups.entries()) {
    const needed = tasks.flatMap(({ depends_on }) => depends_on.flatMap((id) => placeOf.get(id) ?? []));
    const direct = [...new Set(needed)].filter((other) => other < place);
    const indirect = new Set(direct.flatMap((other) => [...(ancestors[other] ?? [])]));
    ancestors.push(new Set([...indirect, ...direct]));
    const depth = Math.max(-1, ...direct.map((other) => boxes[other]?.depth ?? 0)) + 1;
    boxes.push({ tasks, after: direct.filter((other) => !indirect.has(other)), depth });
  }
  return boxes;
}

/** The tasks where the work is, one by one. The finished ones before them make one group, and the rest another. */
export function aroundTheWork(ordered: Task[], shown: number): Task[][] {
  const isDone = (task: Task) => task.status === "completed";
  const hasBegun = (task: Task) => task.status !== "pending";
  const open = ordered.filter((task) => !isDone(task));
  // A task has begun only once all that it needs is done, so it can go first.
  const next = [...open.filter(hasBegun), ...open.filter((task) => !hasBegun(task))];
  const groups = [ordered.filter(isDone), ...next.slice(0, shown).map((task) => [task]), next.slice(shown)];
  return groups.filter((tasks) => tasks.length > 0);
}

/** A page has more room downwards, so the graph's shorter side goes across it: `across` boxes. */
export function layoutOf(boxes: Box[], fitAcross: number): { direction: "LR" | "TD"; across: number } {
  const atDepth: number[] = [];
  for (const { depth } of boxes) atDepth[depth] = (atDepth[depth] ?? 0) + 1;
  const breadth = Math.max(...atDepth);
  return atDepth.length <= Math.max(fitAcross, breadth)
    ? { direction: "LR", across: atDepth.length }
    : { direction: "TD", across: breadth };
}
