import { oneLine } from "../lib/report/escape.js";
import * as words from "../lib/report/overview.js";
import { dotted } from "../lib/report/wording.js";
import type { Run } from "../lib/run/schema.js";
import type { Overview, Unfinished } from "../lib/state/overview.js";
import { endOf, NO_COST } from "../lib/state/tally.js";
import { ago, aligned, paragraphs, wrapped } from "./status-layout.js";

const DAYS_SHOWN = 7;
const LONGEST_BAR = 20;

function unfinished(heading: string, { runs, count }: Unfinished, columns: number, details: (run: Run) => string[]) {
  const entries = runs.flatMap((run) => [aligned([[run.issue_id, run.title]], columns), ...details(run)]);
  return count > 0 && [`${heading} (${count})`, ...entries].join("\n");
}

function recentRuns({ recent, now }: Overview, columns: number): string {
  const rows = recent.map((run) => [
    run.issue_id,
    words.resultOf(run) + (run.pull ? ` #${run.pull.number}` : ""),
    words.costOrDash(run.usage),
    ago(endOf(run), now),
    run.title,
  ]);
  return `Recent\n${aligned(rows, columns)}`;
}

function figures(overview: Overview, columns: number): string {
  const { lastDays, allTime } = overview;
  const roles = words
    .rolesOf(allTime)
    .map(([role, spent]) => [`· ${role}`, ...[lastDays.by_role[role] ?? NO_COST, spent].map(words.costOrDash)]);
  const rows = [...words.figureRows(overview), ...roles];
  const periods = [words.LAST_DAYS, "All time"];
  const sideBySide = aligned([["", ...periods], ...rows], Infinity);
  if (sideBySide.split("\n").every((line) => line.length <= columns)) return `Results\n${sideBySide}`;
  const alone = (place: number) => rows.map(([name = "", ...values]) => [name, values[place] ?? ""]);
  return paragraphs(periods.map((period, place) => `${period}\n${aligned(alone(place), columns)}`));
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
      ...detail(`${words.whyItWaits(run)} (${ago(words.since(run), now)})`),
      // Never wrapped, so that it can be copied.
      `    $ ${words.commandFor(run)}`,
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
