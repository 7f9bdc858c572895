import { counted } from "../../report/wording.js";
import { goText } from "../../run/analysis.js";
import type { Run, Task } from "../../run/schema.js";
import { liveTasks, openSprint } from "../../run/tasks.js";
import type { JournalRecord, RecordAuthor, RecordKind } from "./record.js";

/** This many notes get a record of their own, without waiting for their phase to end. */
const MOST_PENDING_NOTES = 20;

type Entry = Pick<JournalRecord, "summary"> &
  Partial<Pick<JournalRecord, "decisions" | "todos" | "done" | "constraints" | "identifiers" | "detail">>;

export interface DueRecord {
  name: string;
  kind: RecordKind;
  role: RecordAuthor;
  entry: () => Entry;
}

export const todoOf = ({ task_id }: Task) => `task:${task_id}`;

const isCompleted = ({ status }: Task) => status === "completed";
const todosOf = (tasks: Task[]) => tasks.map((task) => ({ id: todoOf(task), text: `${task.task_id}: ${task.title}` }));
const timesReached = (run: Run, milestone: string) => run.milestones.filter(({ name }) => name === milestone).length;

function analysisEntry(run: Run, analysis: NonNullable<Run["analysis"]>): Entry {
  return {
    summary: `Analysed as ${analysis.type}/${analysis.subtype}: ${goText(analysis)}.`,
    // Decisions made while questions are still open are not final.
    decisions: analysis.go ? analysis.decisions : [],
    todos: analysis.go ? [] : analysis.questions.map((text, index) => ({ id: `question:${index + 1}`, text })),
    done: ["question:*"],
    identifiers: { issue: run.issue_id, trace: run.trace_id },
    detail: [...analysis.specs.map(({ id, text }) => `${id}: ${text}`), ...analysis.findings],
  };
}

function planEntry(run: Run, plan: NonNullable<Run["plan"]>): Entry {
  return {
    summary: plan.summary,
    decisions: plan.decisions,
    todos: todosOf(liveTasks(run)),
    constraints: plan.constraints,
    identifiers: { issue: run.issue_id, trace: run.trace_id, branch: run.branch, base: run.base_commit },
    detail: run.sprints.map(
      ({ number, goal, estimated_rounds }) => `Sprint ${number}: ${goal} (about ${counted(estimated_rounds, "round")})`,
    ),
  };
}

function replanEntry(run: Run): Entry {
  const replaced = run.tasks.filter(({ replaced_by }) => replaced_by.length > 0);
  const replacements = new Set(replaced.flatMap(({ replaced_by }) => replaced_by));
  return {
    summary: "A blocked task was planned again.",
    todos: todosOf(liveTasks(run).filter((task) => replacements.has(task.task_id) && !isCompleted(task))),
    done: replaced.map(todoOf),
    decisions: run.plan?.decisions,
    constraints: run.plan?.constraints,
    detail: replaced.map(({ task_id, replaced_by }) => `${task_id} is replaced by ${replaced_by.join(", ")}.`),
  };
}

function workEntry(run: Run, summary: string, ids: string[]): Entry {
  const lastRounds = new Map(run.recent_rounds.map((round) => [round.task_id, round.summary.done]));
  return {
    summary,
    done: run.tasks.filter(isCompleted).map(todoOf),
    identifiers: run.head_commit === null ? {} : { head: run.head_commit },
    detail: ids.flatMap((id) => (lastRounds.get(id) ? [`${id}: ${lastRounds.get(id)}`] : [])),
  };
}

function reviewEntry({ iteration, verdict, summary, feedback, commit }: Run["review_history"][number]): Entry {
  const findings = feedback.map(({ severity, file, issue }) => `${severity}, ${file}: ${issue}`);
  return {
    summary: `Review round ${iteration}: ${verdict}. ${summary}`,
    todos: verdict === "PASS" ? [] : findings.map((text, index) => ({ id: `finding:${iteration}.${index + 1}`, text })),
    done: ["finding:*"],
    identifiers: { reviewed: commit },
    detail: verdict === "PASS" ? findings : [],
  };
}

function deliveryEntry({ pr_url, report_url, branch }: Run): Entry {
  const result = pr_url ?? report_url ?? branch;
  return { summary: `Delivered: ${result}`, done: ["task:*", "finding:*"], identifiers: { result } };
}

/**
 * The records that the journal should have and lacks. They are derived from the run's current state, not from one
 * write's changes, so that changes made by a command outside any job are recorded too.
 */
export function recordsDue(run: Run): DueRecord[] {
  const all: DueRecord[] = [];
  const add = (role: RecordAuthor, kind: RecordKind, number: number | null, entry: DueRecord["entry"]) =>
    all.push({ name: number === null ? kind : `${kind}-${number}`, kind, role, entry });
  const { analysis, plan, approval } = run;
  const tasks = liveTasks(run);
  const ids = (some: Task[]) => some.map(({ task_id }) => task_id);

  for (const [index, { by, replies }] of run.clarifications.entries()) {
    const detail = replies.map(({ author, text }) => `${author}: ${text}`);
    add("harness", "answers", index + 1, () => ({ summary: `${by} said to go on.`, done: ["question:*"], detail }));
  }
  if (analysis) add("analyst", "analysis", timesReached(run, "analysis") || 1, () => analysisEntry(run, analysis));
  if (plan) add("planner", "plan", null, () => planEntry(run, plan));
  if (approval) add("harness", "approval", null, () => ({ summary: `${approval.by} approved the plan.` }));
  if (tasks.length < run.tasks.length)
    add("planner", "replan", run.tasks.length - tasks.length, () => replanEntry(run));
  for (const sprint of new Set(tasks.map((task) => task.sprint))) {
    const own = tasks.filter((task) => task.sprint === sprint);
    // A run from before sprints had goals has none in `sprints`, and its tasks alone decide.
    const planned = run.sprints.find(({ number }) => number === sprint);
    if (planned?.approval) {
      const summary = `${planned.approval.by} approved sprint ${sprint}.`;
      add("harness", "approval", sprint, () => ({ summary }));
    }
    if (sprint === null || !own.every(isCompleted) || planned?.accepted_at === null) continue;
    const summary = `Sprint ${sprint} is accepted${planned ? `: ${planned.goal}` : "."}`;
    add("executor", "sprint", sprint, () => workEntry(run, summary, ids(own)));
  }
  const fixes = timesReached(run, "fixing");
  if (fixes > 0) add("executor", "fix", fixes, () => workEntry(run, "The fixer has had its turn.", ["fix"]));
  if (timesReached(run, "executing") > 0 && tasks.every(isCompleted) && !openSprint(run))
    add("executor", "execution", null, () => workEntry(run, "Every task is accepted.", ids(tasks)));
  for (const [index, round] of run.review_history.entries())
    add("reviewer", "review", index + 1, () => reviewEntry(round));
  if (run.notes.length >= MOST_PENDING_NOTES || (run.notes.length > 0 && ["succeeded", "failed"].includes(run.status)))
    add("executor", "notes", run.journal.length + 1, () => ({ summary: "Notes on the work so far." }));
  if (run.status === "succeeded") add("planner", "delivery", null, () => deliveryEntry(run));
  if (run.status === "failed")
    add("harness", "failure", null, () => ({ summary: `Failed: ${run.error_code}.`, detail: [run.error ?? ""] }));
  return all.filter(({ name }) => !run.journal.includes(name));
}

/** The decisions and TODOs that the executor's pending notes add to a record. */
export function fromNotes({ notes }: Pick<Run, "notes">): Required<Pick<Entry, "decisions" | "todos">> {
  return {
    decisions: notes.filter(({ open }) => !open).map(({ text, files }) => ({ text, files })),
    todos: notes.filter(({ open }) => open).map(({ id, text }) => ({ id: `point:${id}`, text })),
  };
}
