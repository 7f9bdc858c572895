import { z } from "zod";
import { SCHEMA_VERSION, type Run } from "../../run/schema.js";
import { fromNotes, todoOf } from "./derive.js";
import { shorten } from "./knowledge.js";
import type { JournalRecord } from "./record.js";

const KEPT_DECISIONS = 40;
const KEPT_POINTS = 20;
const LONGEST_LINE = 300;

/** The record name used for the phase that is still under way. */
export const PENDING = "pending";

const line = z.object({ record: z.string(), text: z.string() });

/** A short summary of a run's journal. Each line names the record that has the detail. */
export const indexSchema = z.object({
  schema_version: z.literal(SCHEMA_VERSION),
  trace_id: z.string(),
  checkpoint: line.nullable(),
  decisions: z.array(line),
  todos: z.array(line.extend({ id: z.string(), done: z.boolean() })),
  constraints: z.array(line),
  identifiers: z.record(z.string(), line),
});

export type RunIndex = z.infer<typeof indexSchema>;
export type IndexLine = z.infer<typeof line>;

/** What one record does to the index. */
export interface IndexChange extends Pick<
  JournalRecord,
  "decisions" | "todos" | "done" | "constraints" | "identifiers"
> {
  name: string;
  summary: string | null;
}

export function brief(text: string): string {
  return shorten(text.replace(/\s{2,}|[^\S ]/g, " ").trim(), LONGEST_LINE);
}

export function emptyIndex(trace_id: string): RunIndex {
  const blocks = { checkpoint: null, decisions: [], todos: [], constraints: [], identifiers: {} };
  return { schema_version: SCHEMA_VERSION, trace_id, ...blocks };
}

function append<T>(old: T[], added: T[], keyOf: (item: T) => string): T[] {
  const all = new Map<string, T>();
  for (const item of [...old, ...added]) if (!all.has(keyOf(item))) all.set(keyOf(item), item);
  return [...all.values()];
}

/** Checkpoint and Identifiers are replaced, Decisions and Constraints appended to, and Open TODOs ticked off. */
export function merge(index: RunIndex, change: IndexChange): RunIndex {
  const lineOf = (text: string): IndexLine => ({ record: change.name, text: brief(text) });
  const textOf = ({ text }: IndexLine) => text;
  const isDone = (id: string) => change.done.includes(id) || change.done.includes(id.replace(/:.*/s, ":*"));
  const ticked = index.todos.map((todo) => ({ ...todo, done: todo.done || isDone(todo.id) }));
  const opened = change.todos.map(({ id, text }) => ({ ...lineOf(text), id, done: false }));
  const identifiers = Object.entries(change.identifiers).map(([name, value]) => [name, lineOf(value)] as const);
  const decisions = change.decisions.map(({ text }) => lineOf(text));
  // A constraint is never shortened.
  const constraints = change.constraints.map((text) => ({ record: change.name, text }));
  return {
    ...index,
    checkpoint: change.summary === null ? index.checkpoint : lineOf(change.summary),
    decisions: append(index.decisions, decisions, textOf),
    todos: append(ticked, opened, ({ id, done }) => `${done} ${id}`),
    constraints: append(index.constraints, constraints, textOf),
    identifiers: { ...index.identifiers, ...Object.fromEntries(identifiers) },
  };
}

/** Drops finished and old entries at the end of a phase. The journal still has them. */
function prune(index: RunIndex): RunIndex {
  const oldPoints = index.todos.filter(({ id }) => id.startsWith("point:")).slice(0, -KEPT_POINTS);
  const todos = index.todos.filter((todo) => !todo.done && !oldPoints.includes(todo));
  return { ...index, decisions: index.decisions.slice(-KEPT_DECISIONS), todos };
}

/** The phase under way: its notes, and the tasks accepted so far. */
export function pendingChange(run: Run): IndexChange {
  const done = run.tasks.filter(({ status }) => status === "completed").map(todoOf);
  return { name: PENDING, summary: null, ...fromNotes(run), done, constraints: [], identifiers: {} };
}

export function indexOf(run: Run, changes: ReadonlyMap<string, IndexChange>): RunIndex {
  const finished = run.journal
    .flatMap((name) => changes.get(name) ?? [])
    .reduce((index, change) => prune(merge(index, change)), emptyIndex(run.trace_id));
  return merge(finished, pendingChange(run));
}

/** The blocks under their titles, a line for each entry. */
export function blocksOf(index: RunIndex): Record<string, IndexLine[]> {
  return {
    Checkpoint: index.checkpoint ? [index.checkpoint] : [],
    Decisions: index.decisions,
    "Open TODOs": index.todos.filter(({ done }) => !done).map(({ record, text }) => ({ record, text })),
    Constraints: index.constraints,
    Identifiers: Object.entries(index.identifiers).map(([name, { record, text }]) => ({
      record,
      text: `${name} = ${text}`,
    })),
  };
}

export function indexText(index: RunIndex): string {
  return Object.entries(blocksOf(index))
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => [`${title}:`, ...lines.map(({ record, text }) => `- ${text} [${record}]`)].join("\n"))
    .join("\n");
}
