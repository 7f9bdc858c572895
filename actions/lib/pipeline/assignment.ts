import { otherTasksSection, sprintSection } from "../agent/roles/executor.js";
import { quote } from "../agent/prompt-text.js";
import { clarificationsSection, specsSection } from "../agent/roles/sections.js";
import { clip } from "../base/text.js";
import type { Config } from "../config/schema.js";
import { accountOf } from "../run/accounts.js";
import { specsCoveredBy, typeOf } from "../run/analysis.js";
import { assignmentSchema, PROTOCOL_VERSION, type Assignment, type Report } from "../run/protocol.js";
import type { Fix, RoundSummary, Run } from "../run/schema.js";
import { constraintsOf } from "../run/statements.js";
import { dueCriteria, liveTasks, taskById } from "../run/tasks.js";

const KEPT_ROUNDS = 20;
const LONGEST_FIELD = 400;
const MOST_SUGGESTIONS = 5;

/** Keeps a short summary of the round. The list is bounded, so that the prompt does not grow with the number of rounds. */
export function rememberRound(
  run: Run,
  round: Pick<RoundSummary, "round" | "task_id" | "accepted">,
  {
    context_summary: summary,
    suggestions,
    errors = [],
  }: Pick<Report, "context_summary" | "suggestions"> & { errors?: string[] },
): void {
  const short = (text: string) => clip(text, LONGEST_FIELD);
  const entry: RoundSummary = {
    ...round,
    summary: {
      done: short(summary.done),
      not_done: short(summary.not_done),
      why: short(summary.why || errors.join(" ")),
      next: short(summary.next),
    },
    suggestions: suggestions.slice(0, MOST_SUGGESTIONS).map(short),
  };
  run.recent_rounds = [...run.recent_rounds, entry].slice(-KEPT_ROUNDS);
}

/** The last `count` rounds. The task's own are never pushed out by tasks that ran beside it. */
export function rollingContext(run: Run, taskId: string, count: number): Assignment["rolling"] {
  const own = run.recent_rounds.filter(({ task_id }) => task_id === taskId);
  const others = run.recent_rounds.filter(({ task_id }) => task_id !== taskId);
  const chosen = new Set([...others, ...own].slice(-count));
  return run.recent_rounds
    .filter((entry) => chosen.has(entry))
    .map(({ task_id, accepted, summary, suggestions }) => ({ task_id, accepted, summary, suggestions }));
}

const taskSchema = assignmentSchema.shape.current.shape.task;
const CRITERIA_SHOWN = 8;
const LONGEST_DESCRIPTION = 2000;

const TITLES: Record<Fix["cause"], string> = {
  review: "Mend what the reviewer found",
  checks: "Make the failing checks pass",
  proof: "Prove the change with a test",
  base: "Bring the work in line with the base branch, which has moved",
  request: "Do what was asked on the pull request",
};

/** The fixer is shown the criteria that fail first. `check` runs them all. */
function fixOf(run: Run, { cause, objection, detail }: Fix): Assignment["current"] {
  const criteria = dueCriteria(run).sort((a, b) => Number(a.after?.passed ?? true) - Number(b.after?.passed ?? true));
  const task = taskSchema.parse({
    task_id: "fix",
    task_type: typeOf(run) === "RESEARCH" ? "research" : "code",
    title: TITLES[cause],
    constraints: constraintsOf(run, [...new Set(liveTasks(run).flatMap(({ constraints }) => constraints))]),
    acceptance_criteria: criteria.slice(0, CRITERIA_SHOWN),
  });
  const rejection = [objection, detail].filter(Boolean).join("\n\n") || null;
  const findings = cause === "review" ? run.review_feedback : [];
  return { kind: "fix", task, rejection, findings, requests: run.follow.current?.asks };
}

/** A null task is the fix that is due. */
export function workOf(run: Run, taskId: string | null): Assignment["current"] {
  if (taskId === null && run.fix) return fixOf(run, run.fix);
  const task = taskById(run, taskId ?? "fix");
  return { kind: "task", task: taskSchema.parse(task), rejection: task.rejection, findings: [] };
}

const LONGEST_FINDINGS = 8000;

/** What the analyst found, as more inputs of the task, so that an outside executor gets it too. */
function analystInputs({ analysis }: Run, inputs: string[]): string[] {
  const findings = analysis?.findings.filter((finding) => !inputs.includes(finding)) ?? [];
  const said = [...inputs, ...findings].join("\n");
  const modules = analysis?.scope.modules.filter((path) => !said.includes(path)) ?? [];
  const lines = [...findings, ...(modules.length > 0 ? [`The work touches ${modules.join(", ")}`] : [])];
  if (lines.length === 0) return [];
  return [clip(["The analyst found, before any change:", ...lines].join("\n  - "), LONGEST_FINDINGS)];
}

export function assignmentFor(
  run: Run,
  config: Config,
  current: Assignment["current"],
  traceId: string,
  round: number,
): Assignment {
  const inputs = [...current.task.inputs, ...analystInputs(run, current.task.inputs)];
  return {
    protocol_version: PROTOCOL_VERSION,
    trace_id: traceId,
    round,
    permanent: {
      issue: { title: run.title, body: run.body },
      ...(run.follow.asked?.length && { requests: run.follow.asked }),
      ...(run.analysis?.experiments.length && { reproduction: run.analysis.experiments }),
      goal: run.plan?.summary ?? run.title,
      constraints: constraintsOf(run, run.plan?.constraints ?? []),
      ci_command: run.plan?.ci_command ?? null,
    },
    rolling: rollingContext(run, current.task.task_id, config.tasks.rolling_summaries),
    current: { ...current, task: { ...current.task, inputs } },
  };
}

/** The first title stands for the whole change, and later descriptions are added to the first. */
function reportGuide(run: Run, kind: Assignment["current"]["kind"]): string {
  const { description } = accountOf(run, run.follow.current?.cycle ?? null);
  if (kind === "task")
    return liveTasks(run).length > 1
      ? "In your report, `title` names the whole plan's change, and `description` covers your task."
      : "";
  return quote(
    "The description so far. Your report's `description` is added to it, so give only what it lacks or gets wrong",
    [description],
    LONGEST_DESCRIPTION,
  );
}

/** The adopted answers, the specs that the task's criteria cover, and how its report will be used. */
export function requirementSections(run: Run, { task, kind }: Assignment["current"]): Record<string, string> {
  const all = run.analysis?.specs ?? [];
  const covered = new Set(task.acceptance_criteria.flatMap((criterion) => specsCoveredBy(criterion, all)));
  const analysis = run.analysis && { ...run.analysis, specs: all.filter(({ id }) => covered.has(id)) };
  return {
    answers: clarificationsSection(run),
    specs: specsSection({ analysis }),
    report: reportGuide(run, kind),
    sprint: sprintSection(run),
    other_tasks: otherTasksSection(run, task.task_id),
  };
}
