import { goText } from "../../run/analysis.js";
import type { Run, Task } from "../../run/schema.js";
import { liveTasks } from "../../run/tasks.js";
import type { JournalRecord, RecordKind, Writer } from "./record.js";

/** So many notes get a record of their own, without waiting for their phase to end. */
const MOST_PENDING_NOTES = 20;

type Entry = Pick<JournalRecord, "summary"> &
  Partial<Pick<JournalRecord, "decisions" | "todos" | "done" | "constraints" | "identifiers" | "detail">>;

export interface Due {
  name: string;
  kind: RecordKind;
  role: Writer;
  entry: () => Entry;
}

export const todoOf = ({ task_id }: Task) => `task:${task_id}`;

const isCompleted = ({ status }: Task) => status === "completed";
const todosOf = (tasks: Task[]) => tasks.map((task) => ({ id: todoOf(task), text: `${task.task_id}: ${task.title}` }));
const timesReached = (run: Run, milestone: string) => run.milestones.filter(({ name }) => name === milestone).length;

function analysed(run: Run, analysis: NonNullable<Run["analysis"]>): Entry {
  return {
    summary: `Analysed as ${analysis.type}/${analysis.subtype}: ${goText(analysis)}.`,
    // What was chosen before a question is answered is not settled.
    decisions: analysis.go ? analysis.decisions : [],
    todos: analysis.go ? [] : analysis.questions.map((text, index) => ({ id: `question:${index + 1}`, text })),
    done: ["question:*"],
    identifiers: { issue: run.issue_id, trace: run.trace_id },
    detail: [...analysis.specs.map(({ id, text }) => `${id}: ${text}`), ...analysis.findings],
  };
}

function planned(run: Run, plan: NonNullable<Run["plan"]>): Entry {
  return {
    summary: plan.summary,
    decisions: plan.decisions,
    todos: todosOf(liveTasks(run)),
    constraints: plan.constraints,
    identifiers: { issue: run.issue_id, trace: run.trace_id, branch: run.branch, base: run.base_commit },
  };
}

function replanned(run: Run): Entry {
  const replaced = run.tasks.filter(({ replaced_by }) => replaced_by.length > 0);
  const heirs = new Set(replaced.flatMap(({ replaced_by }) => replaced_by));
  return {
    summary: "A blocked task was planned again.",
    todos: todosOf(liveTasks(run).filter((task) => heirs.has(task.task_id) && !isCompleted(task))),
    done: replaced.map(todoOf),
    decisions: run.plan?.decisions,
    constraints: run.plan?.constraints,
    detail: replaced.map(({ task_id, replaced_by }) => `${task_id} is replaced by ${replaced_by.join(", ")}.`),
  };
}

function worked(run: Run, summary: string, ids: string[]): Entry {
  const lastRounds = new Map(run.recent_rounds.map((round) => [round.task_id, round.summary.done]));
  return {
    summary,
    done: run.tasks.filter(isCompleted).map(todoOf),
    identifiers: run.head_commit === null ? {} : { head: run.head_commit },
    detail: ids.flatMap((id) => (lastRounds.get(id) ? [`${id}: ${lastRounds.get(id)}`] : [])),
  };
}

function reviewed({ iteration, verdict, summary, feedback, commit }: Run["review_history"][number]): Entry {
  const findings = feedback.map(({ severity, file, issue }) => `${severity}, ${file}: ${issue}`);
  return {
    summary: `Review round ${iteration}: ${verdict}. ${summary}`,
    todos: verdict === "PASS" ? [] : findings.map((text, index) => ({ id: `finding:${iteration}.${index + 1}`, text })),
    done: ["finding:*"],
    identifiers: { reviewed: commit },
    detail: verdict === "PASS" ? findings : [],
  };
}

function delivered({ pr_url, report_url, branch }: Run): Entry {
  const result = pr_url ?? report_url ?? branch;
  return { summary: `Delivered: ${result}`, done: ["task:*", "finding:*"], identifiers: { result } };
}

/**
 * The records that the run has earned and its journal lacks. It looks at the run as it is, not at what one write
 * changed, so what a command changed from outside a job is recorded too.
 */
export function recordsDue(run: Run): Due[] {
  const all: Due[] = [];
  const add = (role: Writer, kind: RecordKind, number: number | null, entry: Due["entry"]) =>
    all.push({ name: number === null ? kind : `${kind}-${number}`, kind, role, entry });
  const { analysis, plan, approval } = run;
  const tasks = liveTasks(run);
  const ids = (some: Task[]) => some.map(({ task_id }) => task_id);

  for (const [index, { by, replies }] of run.clarifications.entries()) {
    const detail = replies.map(({ author, text }) => `${author}: ${text}`);
    add("harness", "answers", index + 1, () => ({ summary: `${by} said to go on.`, done: ["question:*"], detail }));
  }
  if (analysis) add("analyst", "analysis", timesReached(run, "analysis") || 1, () => analysed(run, analysis));
  if (plan) add("planner", "plan", null, () => planned(run, plan));
  if (approval) add("harness", "approval", null, () => ({ summary: `${approval.by} approved the plan.` }));
  if (tasks.length < run.tasks.length) add("planner", "replan", run.tasks.length - tasks.length, () => replanned(run));
  for (const sprint of new Set(tasks.map((task) => task.sprint))) {
    const own = tasks.filter((task) => task.sprint === sprint);
    if (sprint === null || !own.every(isCompleted)) continue;
    add("executor", "sprint", sprint, () => worked(run, `Sprint ${sprint} is accepted.`, ids(own)));
  }
  const fixes = timesReached(run, "fixing");
  if (fixes > 0) add("executor", "fix", fixes, () => worked(run, "The fixer has had its turn.", ["fix"]));
  if (timesReached(run, "executing") > 0 && tasks.every(isCompleted))
    add("executor", "execution", null, () => worked(run, "Every task is accepted.", ids(tasks)));
  for (const [index, round] of run.review_history.entries())
    add("reviewer", "review", index + 1, () => reviewed(round));
  if (run.notes.length >= MOST_PENDING_NOTES || (run.notes.length > 0 && ["succeeded", "failed"].includes(run.status)))
    add("executor", "notes", run.journal.length + 1, () => ({ summary: "Notes on the work so far." }));
  if (run.status === "succeeded") add("planner", "delivery", null, () => delivered(run));
  if (run.status === "failed")
    add("harness", "failure", null, () => ({ summary: `Failed: ${run.error_code}.`, detail: [run.error ?? ""] }));
  return all.filter(({ name }) => !run.journal.includes(name));
}

/** What the executor's notes add to the record that takes them in. */
export function notedIn({ notes }: Pick<Run, "notes">): Required<Pick<Entry, "decisions" | "todos">> {
  return {
    decisions: notes.filter(({ open }) => !open).map(({ text, files }) => ({ text, files })),
    todos: notes.filter(({ open }) => open).map(({ id, text }) => ({ id: `point:${id}`, text })),
  };
}
