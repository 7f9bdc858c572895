import { oneLine } from "../lib/report/escape.js";
import { outcomeText } from "../lib/report/outcome.js";
import { commandFor, costOrDash } from "../lib/report/overview.js";
import { counted, dotted, grouped } from "../lib/report/wording.js";
import type { Run, Task } from "../lib/run/schema.js";
import { liveTasks } from "../lib/run/tasks.js";
import { ago, aligned, paragraphs } from "./status-layout.js";

const TASK_WORDS: Record<Task["status"], string> = {
  pending: "to do",
  in_progress: "in progress",
  completed: "✓ done",
  failed: "✗ rejected",
  blocked: "✗ blocked",
};

/** One run, beginning as `harness run` would end. */
export function runText(run: Run, now: Date, columns: number): string {
  const { pull, finished_at, attempt } = run;
  const outcome = outcomeText(run);
  const facts = [
    run.status === "waiting" && !outcome.includes(commandFor(run)) && `In a terminal: ${commandFor(run)}`,
    run.issue_url && `Issue: ${oneLine(run.issue_url)}`,
    run.status !== "succeeded" && run.pr_url && `Pull request: ${oneLine(run.pr_url)}`,
    dotted([
      `Started ${ago(run.started_at, now)}`,
      attempt > 1 && `attempt ${attempt}`,
      finished_at && `ended ${ago(finished_at, now)}`,
      pull && `#${pull.number} ${pull.closed_at ? `${pull.state} ${ago(pull.closed_at, now)}` : `is ${pull.state}`}`,
    ]),
  ];
  const section = (heading: string, rows: string[][]) => rows.length > 0 && `${heading}\n${aligned(rows, columns)}`;
  return paragraphs([
    [outcome, ...facts.filter(Boolean)].join("\n  "),
    section(
      "Tasks",
      liveTasks(run).map(({ task_id, status, title }) => [task_id, TASK_WORDS[status], title]),
    ),
    section(
      "Reviews",
      run.review_history.map(({ iteration, verdict, summary }) => [`${iteration}`, verdict, summary]),
    ),
    section(
      "Cost",
      Object.entries(run.usage.by_role).map(([role, spend]) => [
        role,
        costOrDash(spend),
        counted(spend.calls, "call"),
        `${grouped(spend.prompt_tokens + spend.completion_tokens)} tokens`,
        spend.models.join(", "),
      ]),
    ),
  ]);
}
