import type { Run, Task } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import type { Block } from "./document.js";
import { diagram, mermaidText } from "./mermaid.js";
import { aroundTheWork, boxesOf, inWorkOrder, layoutOf, type Box } from "./task-graph-shape.js";
import { counted, isAtWork } from "./wording.js";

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
  return task.status === "in_progress" && !isAtWork(run) ? "stopped" : LOOK_BY_STATUS[task.status];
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
