// What the dashboard and `harness status` both say, as plain text.
import { shellWord } from "../base/text.js";
import type { Run } from "../run/schema.js";
import { sprintToApprove } from "../run/sprints.js";
import { liveTasks } from "../run/tasks.js";
import { awaitsCommand, isAtWork, waitsFor } from "../run/transitions.js";
import type { Figures, Overview } from "../state/overview.js";
import { DAYS_KEPT, type Cost, type RecentRun } from "../state/tally.js";
import { cost, counted, dotted, needsItsIssue, progressFigures, retryTime, statusText, withCommas } from "./wording.js";

export const LAST_DAYS = `Last ${DAYS_KEPT} days`;

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** "Mar 5", from a date or time in UTC, with the year when that is not `now`'s. */
export function shortDate(time: string, now?: Date): string {
  const date = new Date(time);
  const year = now && now.getUTCFullYear() !== date.getUTCFullYear() ? `, ${date.getUTCFullYear()}` : "";
  return `${MONTHS[date.getUTCMonth()]} ${date.getUTCDate()}${year}`;
}

export const statusChangedAt = (run: Run) => run.status_changed_at ?? run.started_at;

/** An error's first paragraph says why and what to do. The rest may be a command's output. */
const reasonOf = (run: Run) => run.error?.trim().split(/\n\s*\n/, 1)[0] ?? null;

export function whyItWaits(run: Run): string {
  const questions = waitsFor(run, "question") ? (run.analysis?.questions ?? []) : [];
  if (questions.length > 0) return `The analyst asks: ${questions.join(" ")}`;
  const sprint = waitsFor(run, "approval") && sprintToApprove(run);
  if (sprint) return `Its sprint ${sprint.number} of ${run.sprints.length} needs approval.`;
  if (waitsFor(run, "approval")) return `Its plan of ${counted(liveTasks(run).length, "task")} needs approval.`;
  return reasonOf(run) ?? "No reason is recorded.";
}

export function verbFor(run: Run): string {
  if (waitsFor(run, "approval")) return "approve";
  return awaitsCommand(run) ? "continue" : "retry";
}

/** The terminal command that gets a waiting run going again. */
export function suggestedCommand(run: Run): string {
  // Only a person can choose between `amend`, `drop` and `retry`, and the status shows both sides.
  if (run.error_code === "disputed") return `harness status ${shellWord(run.issue_id)}`;
  if (run.error_code === "cycle") return "harness sweep";
  if (needsItsIssue(run)) return `harness run ${shellWord(run.issue_id)}`;
  return `harness ${verbFor(run)} ${shellWord(run.issue_id)}${waitsFor(run, "question") ? ' -m "your answer"' : ""}`;
}

export function progressOf(run: Run): string {
  const stage = run.status === "reviewing" ? `in review, round ${run.review_count + 1}` : statusText(run);
  const priority = run.priority !== "normal" && `${run.priority} priority`;
  return dotted([
    stage,
    priority,
    run.attempt > 1 && `attempt ${run.attempt}`,
    progressFigures({ ...run, review_history: [] }),
  ]);
}

/** Why an active run is not at work. */
export function delayOf(run: Run): string | null {
  return isAtWork(run.status) ? null : [retryTime(run), reasonOf(run)].filter(Boolean).join(" ") || null;
}

export function resultWords({ status, pull, error_code, follow_up_fault: fault }: RecentRun): string {
  if (status === "cancelled") return "– cancelled";
  if (status === "failed" && error_code === "imported") return "✗ failed in the daemon";
  if (status === "failed") return `✗ failed${error_code ? `: ${error_code.replaceAll("_", " ")}` : ""}`;
  if (fault && (pull?.state ?? "open") === "open")
    return fault === "failed" ? "✗ the fix failed" : "✗ fails its recheck";
  if (pull === null) return "✓ succeeded";
  return { open: "✓ open", merged: "✓ merged", closed: "– closed" }[pull.state];
}

export const costOrDash = (spent: Cost) => (spent.cost_usd + spent.unpriced_tokens > 0 ? cost(spent) : "–");

function rate(share: number | null, part: number, rest: number): string {
  if (share === null) return "–";
  // Rounding must not hide the one failure, or the one success.
  const percent = Math.min(rest > 0 ? 99 : 100, Math.max(part > 0 ? 1 : 0, Math.round(share * 100)));
  return `${percent}% (${withCommas(part)} of ${withCommas(part + rest)})`;
}

/** Each row is a name, its figure for the last days, and its figure for all time. */
export function figureRows({ lastDays, allTime }: Overview): string[][] {
  const row = (name: string, text: (figures: Figures) => string) => [name, text(lastDays), text(allTime)];
  return [
    row("Runs that succeeded", ({ success_rate, succeeded, failed }) => rate(success_rate, succeeded, failed)),
    row("Pull requests merged", ({ merge_rate, merged, closed }) => rate(merge_rate, merged, closed)),
    row("Pull requests open", ({ open }) => withCommas(open)),
    row("Runs cancelled", ({ cancelled }) => withCommas(cancelled)),
    row("Model cost", costOrDash),
  ];
}

/** Cost by role, the most expensive first. */
export function costByRole({ by_role }: Figures): [string, Cost][] {
  return Object.entries(by_role).sort(([, a], [, b]) => b.cost_usd - a.cost_usd);
}

export function isEmpty({ waiting, active, recent, allTime }: Overview): boolean {
  return waiting.count + active.count + recent.length + allTime.calls === 0;
}
