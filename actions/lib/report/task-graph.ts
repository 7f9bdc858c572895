import type { Run, Task } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { isAtWork } from "../run/transitions.js";
import type { Block } from "./document.js";
import { diagram, mermaidText } from "./mermaid.js";
import { counted } from "./wording.js";

const DRAWN_WHOLE = 12;
const DRAWN_OF_MANY = 6;
const FIT_ACROSS = 4;
const LONGEST_ID = 24;
const LONGEST_TITLE = 48;
/** Mermaid refuses over 500 edges. It allows 50,000 characters, but that would crowd out the rest of a comment. */
const MOST_EDGES = 500;
const LONGEST_DIAGRAM = 16_000;

/** One box of the drawing: a task, or several that are shown as one. */
interface Box {
  tasks: Task[];
  /** The indexes of the boxes that it waits for, except those that it already waits for through another box. */
  after: number[];
  /** How many boxes come before it, on the longest path. */
  depth: number;
}

/** A large plan shows where the work is, and keeps the whole graph folded. */
export function taskGraph(run: Run): Block[] {
  const tasks = inWorkOrder(liveTasks(run));
  if (tasks.length === 0) return [];
  const oneEach = tasks.map((task) => [task]);
  const whole = draw(oneEach, run);
  if (tasks.length <= DRAWN_WHOLE) return [whole];
  const groups = aroundTheWork(tasks, DRAWN_OF_MANY);
  const summary = `<summary>The graph of all ${counted(tasks.length, "task")}</summary>`;
  return [groups.length > 1 ? draw(groups, run) : null, whole && `<details>${summary}\n\n${whole}\n\n</details>`];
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
  const indexOf = new Map(groups.flatMap((tasks, index) => tasks.map(({ task_id }) => [task_id, index] as const)));
  const ancestors: Set<number>[] = [];
  const boxes: Box[] = [];
  for (const [index, tasks] of groups.entries()) {
    const needed = tasks.flatMap(({ depends_on }) => depends_on.flatMap((id) => indexOf.get(id) ?? []));
    const direct = [...new Set(needed)].filter((other) => other < index);
    const indirect = new Set(direct.flatMap((other) => [...(ancestors[other] ?? [])]));
    ancestors.push(new Set([...indirect, ...direct]));
    const depth = Math.max(-1, ...direct.map((other) => boxes[other]?.depth ?? 0)) + 1;
    boxes.push({ tasks, after: direct.filter((other) => !indirect.has(other)), depth });
  }
  return boxes;
}

/** Groups for a large plan: the finished tasks, then the next `shown` tasks one by one, then all the rest. */
function aroundTheWork(ordered: Task[], shown: number): Task[][] {
  const isDone = (task: Task) => task.status === "completed";
  const hasBegun = (task: Task) => task.status !== "pending";
  const open = ordered.filter((task) => !isDone(task));
  // A task has begun only once all that it needs is done, so it can go first.
  const next = [...open.filter(hasBegun), ...open.filter((task) => !hasBegun(task))];
  const groups = [ordered.filter(isDone), ...next.slice(0, shown).map((task) => [task]), next.slice(shown)];
  return groups.filter((tasks) => tasks.length > 0);
}

/** A page has more space downwards, so the graph's shorter side goes across. `across` is that side's length. */
function layoutOf(boxes: Box[]): { direction: "LR" | "TD"; across: number } {
  const atDepth: number[] = [];
  for (const { depth } of boxes) atDepth[depth] = (atDepth[depth] ?? 0) + 1;
  const breadth = Math.max(...atDepth);
  return atDepth.length <= Math.max(FIT_ACROSS, breadth)
    ? { direction: "LR", across: atDepth.length }
    : { direction: "TD", across: breadth };
}

/** A box sets its own text colour, so it reads on a light page and a dark one. `words` say what the colour means. */
const STYLES = {
  done: { words: "✓ done", css: "fill:#1f7a37,stroke:#1f7a37,color:#fff" },
  working: { words: "in progress", css: "fill:#0969da,stroke:#0969da,color:#fff" },
  stopped: { words: "stopped", css: "fill:#f2cc60,stroke:#9a6700,color:#1f2328" },
  rejected: { words: "✗ rejected", css: "fill:#f2cc60,stroke:#9a6700,color:#1f2328" },
  blocked: { words: "✗ blocked", css: "fill:#cf222e,stroke:#cf222e,color:#fff" },
  todo: { words: "to do", css: "fill:#8c959f22,stroke:#8c959f" },
};
type BoxStyle = keyof typeof STYLES;

const STYLE_BY_STATUS: Record<Task["status"], BoxStyle> = {
  pending: "todo",
  in_progress: "working",
  completed: "done",
  failed: "rejected",
  blocked: "blocked",
};

function styleOf({ tasks: [task, ...others] }: Box, run: Run): BoxStyle {
  if (task === undefined || others.some(({ status }) => status !== task.status)) return "todo";
  return task.status === "in_progress" && !isAtWork(run.status) ? "stopped" : STYLE_BY_STATUS[task.status];
}

function shapeOf({ tasks }: Box, style: BoxStyle): string {
  const [task] = tasks;
  const { words } = STYLES[style];
  if (task === undefined || tasks.length > 1)
    return `(["${style === "done" ? `✓ ${tasks.length} tasks done` : `${tasks.length} more tasks`}"])`;
  return `("<b>${mermaidText(task.task_id, LONGEST_ID)}</b> · ${words}<br>${mermaidText(task.title, LONGEST_TITLE)}")`;
}

function draw(groups: Task[][], run: Run): string | null {
  const boxes = boxesOf(groups);
  const styles = new Set(boxes.map((box) => styleOf(box, run)));
  const edges = boxes.flatMap(({ after }, index) => after.map((other) => `t${other} --> t${index}`));
  const { direction, across } = layoutOf(boxes);
  const flowchart = { nodeSpacing: 16, rankSpacing: 28, padding: 8, wrappingWidth: across > 2 ? 200 : 400 };
  const text = diagram({ flowchart }, [
    `flowchart ${direction}`,
    ...boxes.map((box, index) => `t${index}${shapeOf(box, styleOf(box, run))}:::${styleOf(box, run)}`),
    ...edges,
    ...[...styles].map((style) => `classDef ${style} ${STYLES[style].css}`),
  ]);
  return edges.length < MOST_EDGES && text.length <= LONGEST_DIAGRAM ? text : null;
}
