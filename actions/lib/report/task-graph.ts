import type { Run, Task } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { isAtWork } from "../run/transitions.js";
import type { Block } from "./document.js";
import { diagram, mermaidText } from "./mermaid.js";
import { counted } from "./wording.js";

/** One box of the drawing: a task, or several that are shown as one. */
interface Box {
  tasks: Task[];
  /** The places of the boxes that it waits for, less those that it already waits for through another. */
  after: number[];
  /** How many boxes come before it, on the longest path. */
  depth: number;
}

/** Each task after those that it depends on, and otherwise by sprint and as planned. */
function inWorkOrder(tasks: Task[]): Task[] {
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
function boxesOf(groups: Task[][]): Box[] {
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
function aroundTheWork(ordered: Task[], shown: number): Task[][] {
  const isDone = (task: Task) => task.status === "completed";
  const hasBegun = (task: Task) => task.status !== "pending";
  const open = ordered.filter((task) => !isDone(task));
  // A task has begun only once all that it needs is done, so it can go first.
  const next = [...open.filter(hasBegun), ...open.filter((task) => !hasBegun(task))];
  const groups = [ordered.filter(isDone), ...next.slice(0, shown).map((task) => [task]), next.slice(shown)];
  return groups.filter((tasks) => tasks.length > 0);
}

/** A page has more room downwards, so the graph's shorter side goes across it: `across` boxes. */
function layoutOf(boxes: Box[], fitAcross: number): { direction: "LR" | "TD"; across: number } {
  const atDepth: number[] = [];
  for (const { depth } of boxes) atDepth[depth] = (atDepth[depth] ?? 0) + 1;
  const breadth = Math.max(...atDepth);
  return atDepth.length <= Math.max(fitAcross, breadth)
    ? { direction: "LR", across: atDepth.length }
    : { direction: "TD", across: breadth };
}

const DRAWN_WHOLE = 12;
const DRAWN_OF_MANY = 6;
const FIT_ACROSS = 4;
const LONGEST_ID = 24;
const LONGEST_TITLE = 48;
/** Mermaid refuses more than 500 edges. Its 50,000 characters would leave the rest of a comment too little room. */
const MOST_EDGES = 500;
const LONGEST_DIAGRAM = 16_000;

/** A box brings its own text colour, so it reads the same on a light page and a dark one. Words repeat the colours. */
const LOOKS = {
  done: { words: "✓ done", style: "fill:#1f7a37,stroke:#1f7a37,color:#fff" },
  working: { words: "in progress", style: "fill:#0969da,stroke:#0969da,color:#fff" },
  stopped: { words: "stopped", style: "fill:#f2cc60,stroke:#9a6700,color:#1f2328" },
  rejected: { words: "✗ rejected", style: "fill:#f2cc60,stroke:#9a6700,color:#1f2328" },
  blocked: { words: "✗ blocked", style: "fill:#cf222e,stroke:#cf222e,color:#fff" },
  todo: { words: "to do", style: "fill:#8c959f22,stroke:#8c959f" },
};
type Look = keyof typeof LOOKS;

const LOOK_BY_STATUS: Record<Task["status"], Look> = {
  pending: "todo",
  in_progress: "working",
  completed: "done",
  failed: "rejected",
  blocked: "blocked",
};

function lookOf({ tasks: [task, ...others] }: Box, run: Run): Look {
  if (task === undefined || others.some(({ status }) => status !== task.status)) return "todo";
  return task.status === "in_progress" && !isAtWork(run.status) ? "stopped" : LOOK_BY_STATUS[task.status];
}

function shapeOf({ tasks }: Box, look: Look): string {
  const [task] = tasks;
  const { words } = LOOKS[look];
  if (task === undefined || tasks.length > 1)
    return `(["${look === "done" ? `✓ ${tasks.length} tasks done` : `${tasks.length} more tasks`}"])`;
  return `("<b>${mermaidText(task.task_id, LONGEST_ID)}</b> · ${words}<br>${mermaidText(task.title, LONGEST_TITLE)}")`;
}

function draw(groups: Task[][], run: Run): string | null {
  const boxes = boxesOf(groups);
  const looks = new Set(boxes.map((box) => lookOf(box, run)));
  const edges = boxes.flatMap(({ after }, place) => after.map((other) => `t${other} --> t${place}`));
  const { direction, across } = layoutOf(boxes, FIT_ACROSS);
  const flowchart = { nodeSpacing: 16, rankSpacing: 28, padding: 8, wrappingWidth: across > 2 ? 200 : 400 };
  const text = diagram({ flowchart }, [
    `flowchart ${direction}`,
    ...boxes.map((box, place) => `t${place}${shapeOf(box, lookOf(box, run))}:::${lookOf(box, run)}`),
    ...edges,
    ...[...looks].map((look) => `classDef ${look} ${LOOKS[look].style}`),
  ]);
  return edges.length < MOST_EDGES && text.length <= LONGEST_DIAGRAM ? text : null;
}

/** A large plan shows where the work is, and keeps the whole graph folded. */
export function taskGraph(run: Run): Block[] {
  const tasks = inWorkOrder(liveTasks(run));
  if (tasks.length === 0) return [];
  const whole = draw(
    tasks.map((task) => [task]),
    run,
  );
  if (tasks.length <= DRAWN_WHOLE) return [whole];
  const groups = aroundTheWork(tasks, DRAWN_OF_MANY);
  const summary = `<summary>The graph of all ${counted(tasks.length, "task")}</summary>`;
  return [groups.length > 1 ? draw(groups, run) : null, whole && `<details>${summary}\n\n${whole}\n\n</details>`];
}
