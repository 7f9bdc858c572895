import { Failure } from "../lib/base/failure.js";
import { shellWord } from "../lib/base/text.js";
import { oneLine } from "../lib/report/escape.js";
import { outcomeText } from "../lib/report/outcome.js";
import { roundName } from "../lib/report/reviews.js";
import { sprintRows } from "../lib/report/sprints.js";
import { counted, dotted, withCommas } from "../lib/report/wording.js";
import { alertsOf } from "../lib/run/metrics.js";
import type { Run, Task } from "../lib/run/schema.js";
import { proposedSplit } from "../lib/run/split.js";
import { criteriaOf, liveTasks } from "../lib/run/tasks.js";
import { sharesOf } from "../lib/run/usage.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { tallyIn } from "../lib/state/dashboard.js";
import { overviewOf, type BranchSummary, type Overview, type UnfinishedRuns } from "../lib/state/overview.js";
import { endOf, NO_COST } from "../lib/state/tally.js";
import type { StateView } from "../lib/state/view.js";
import { aligned, paragraphs, wrapped } from "./layout.js";
import { printJson, printText, stdoutColumns } from "./print.js";
import { Sources } from "./sources.js";
import * as words from "../lib/report/overview.js";

const DAYS_SHOWN = 7;
const LONGEST_BAR = 20;

function ago(time: string, now: Date): string {
  const minutes = Math.floor((now.getTime() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

const alertLines = (run: Run, indent: number, columns: number) =>
  alertsOf(run).map((alert) => wrapped(`⚠ ${oneLine(alert)}`, indent, columns));

/** The whole text of each, since the person who asks for the split vouches for it. */
function subIssues(run: Run, columns: number): string | false {
  const lines = proposedSplit(run).flatMap(({ title, body, blocked_by }, index) => {
    const order = blocked_by.length > 0 ? ` (after ${blocked_by.join(", ")})` : "";
    const name = run.split?.issues[index]?.name ?? "";
    return [
      wrapped(oneLine(`${index + 1}. ${name} ${title}${order}`), 2, columns),
      ...(body ? [wrapped(oneLine(body, Infinity), 4, columns)] : []),
    ];
  });
  return lines.length > 0 && [run.split ? "Sub-issues" : "Proposed sub-issues", ...lines].join("\n");
}

function unfinished(
  heading: string,
  { runs, count }: UnfinishedRuns,
  columns: number,
  details: (run: Run) => string[],
) {
  const entries = runs.flatMap((run) => [
    aligned([[run.issue_id, run.title]], columns),
    ...details(run),
    ...alertLines(run, 4, columns),
  ]);
  return count > 0 && [`${heading} (${count})`, ...entries].join("\n");
}

function recentRuns({ recent, now }: Overview, columns: number): string {
  const rows = recent.map((run) => [
    run.issue_id,
    words.resultWords(run) + (run.pull ? ` #${run.pull.number}` : ""),
    words.costOrDash(run.usage),
    ago(endOf(run), now),
    run.title,
  ]);
  const failed = recent.find((run) => words.resultWords(run).startsWith("✗"));
  const hint = failed
    ? `\n${wrapped(`For why, and what to do, run: harness status ${shellWord(failed.issue_id)}`, 2, columns)}`
    : "";
  return `Recent\n${aligned(rows, columns)}${hint}`;
}

function figures(overview: Overview, columns: number): string {
  const { lastDays, allTime } = overview;
  const roles = words
    .costByRole(allTime)
    .map(([role, spent]) => [`· ${role}`, ...[lastDays.by_role[role] ?? NO_COST, spent].map(words.costOrDash)]);
  const rows = [...words.figureRows(overview), ...roles];
  const periods = [words.LAST_DAYS, "All time"];
  const sideBySide = aligned([["", ...periods], ...rows], Infinity);
  if (sideBySide.split("\n").every((line) => line.length <= columns)) return `Results\n${sideBySide}`;
  const alone = (index: number) => rows.map(([name = "", ...values]) => [name, values[index] ?? ""]);
  return paragraphs(periods.map((period, index) => `${period}\n${aligned(alone(index), columns)}`));
}

function costByDay({ days }: Overview, columns: number): string | false {
  const shown = days.slice(-DAYS_SHOWN);
  const highest = Math.max(...shown.map(({ cost_usd }) => cost_usd));
  const bar = (dollars: number) => "■".repeat(Math.ceil((dollars / highest) * Math.min(LONGEST_BAR, columns / 4)));
  if (highest === 0) return false;
  const rows = shown.map((day) => [words.shortDate(day.date), words.costOrDash(day), bar(day.cost_usd)]);
  return `Cost by day (UTC)\n${aligned(rows, columns)}`;
}

export function overviewText(overview: Overview, columns: number): string {
  if (words.isEmpty(overview)) return 'No runs yet. Label an issue, or try: harness run -m "what to change"';
  const { waiting, active, recent, allTime, now } = overview;
  const detail = (text: string | null) => (text ? [wrapped(oneLine(text), 4, columns)] : []);
  return paragraphs([
    waiting.count + active.count === 0 && "Nothing is active, and nothing waits for a person.",
    unfinished("Waiting for a person", waiting, columns, (run) => [
      ...detail(`${words.whyItWaits(run)} (${ago(words.statusChangedAt(run), now)})`),
      // Never wrapped, so that it can be copied.
      `    $ ${words.suggestedCommand(run)}`,
    ]),
    unfinished("Active", active, columns, (run) => [
      ...detail(dotted([words.progressOf(run), `started ${ago(run.started_at, now)}`])),
      ...detail(words.delayOf(run)),
    ]),
    recent.length > 0 && recentRuns(overview, columns),
    recent.length + allTime.calls > 0 && figures(overview, columns),
    costByDay(overview, columns),
  ]);
}

const TASK_WORDS: Record<Task["status"], string> = {
  pending: "to do",
  in_progress: "in progress",
  completed: "✓ done",
  failed: "✗ rejected",
  blocked: "✗ blocked",
};

/** Describes one run. It begins with the text that `harness run` prints at its end. */
function runText(run: Run, now: Date, columns: number): string {
  const { pull, finished_at, attempt } = run;
  const outcome = outcomeText(run);
  const command = words.suggestedCommand(run);
  const facts = [
    run.status === "waiting" &&
      run.error_code !== "disputed" &&
      !outcome.includes(command) &&
      `In a terminal: ${command}`,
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
  const tasks = liveTasks(run).map(({ task_id, status, title }) => [task_id, TASK_WORDS[status], title]);
  const criteria = criteriaOf(run).map(({ id, after, command, description }) => [
    id,
    after ? (after.passed ? "✓" : "✗") : command ? "–" : "judged",
    command ?? description,
  ]);
  const reviews = run.review_history.map((review) => [roundName(review), review.verdict, review.summary]);
  const costs = sharesOf(run.usage).map(([caller, spend]) => [
    caller,
    words.costOrDash(spend),
    counted(spend.calls, "call"),
    `${withCommas(spend.prompt_tokens + spend.completion_tokens)} tokens`,
    spend.models.join(", "),
  ]);
  const escalations = run.escalations.map(({ task_id, why }) => [task_id ?? "a fix", `because ${why}`]);
  const head = [outcome, ...facts.filter(Boolean)].join("\n  ");
  return paragraphs([
    head,
    alertLines(run, 2, columns).join("\n"),
    subIssues(run, columns),
    section("Sprints", sprintRows(run)),
    section("Tasks", tasks),
    section("Criteria", criteria),
    section("Reviews", reviews),
    section("Cost", costs),
    section("The stronger model took over from the executor", escalations),
  ]);
}

async function standingsOn(view: StateView, now: Date): Promise<BranchSummary> {
  const { runs: entries } = await view.queue();
  const runs: Run[] = [];
  for (const { issue_id } of entries) {
    const run = await view.readableRun(issue_id);
    if (run) runs.push(run);
  }
  return { tally: await tallyIn(view, now), entries, runs };
}

function overviewJson({ waiting, active, recent, lastDays, allTime, days }: Overview, problems: string[]) {
  return {
    waiting: waiting.runs.map((run) => ({ ...run, why: words.whyItWaits(run), command: words.suggestedCommand(run) })),
    active: active.runs,
    recent,
    last_30_days: lastDays,
    all_time: allTime,
    days,
    problems,
  };
}

async function runNamed(sources: Sources, target: string): Promise<Run> {
  try {
    return (await sources.find(target)).run;
  } catch (error) {
    const copy = error instanceof Failure && error.code === "config" ? await sources.importedCopy(target) : null;
    if (copy === null) throw error;
    sources.local.log.warn(`This is the copy of ${copy.issue_id} in your checkout, which Actions does not see.`);
    return copy;
  }
}

export async function status(
  terminal: Terminal,
  target: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  const { log, secrets } = terminal;
  const sources = await Sources.open(terminal);
  const now = new Date();
  if (target !== undefined) {
    const run = await runNamed(sources, target);
    if (json) printJson(run, secrets);
    else printText(runText(secrets.redactAll(run), now, stdoutColumns()), secrets);
    return EXIT.succeeded;
  }

  const branches: BranchSummary[] = [];
  const problems: string[] = [];
  for (const host of await sources.hosts()) {
    try {
      branches.push(secrets.redactAll(await standingsOn(await host.store.read(), now)));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`The ${host.github ? "runs on GitHub" : "local runs"} are left out. ${error.message}`);
    }
  }
  for (const problem of problems) log.error(problem);
  const overview = overviewOf(branches, now);
  if (json) printJson(overviewJson(overview, problems), secrets);
  else printText(overviewText(overview, stdoutColumns()), secrets);
  return problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}
