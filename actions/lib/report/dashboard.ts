import { alertsOf } from "../run/metrics.js";
import type { Run } from "../run/schema.js";
import { awaitsCommand, waitsFor } from "../run/transitions.js";
import type { Overview, UnfinishedRuns } from "../state/overview.js";
import { endOf, NO_COST, type RecentRun } from "../state/tally.js";
import { document, folded, link, table, type Block } from "./document.js";
import { cell, cellCode, code, inline } from "./escape.js";
import { diagram, mermaidText } from "./mermaid.js";
import { cost, dotted, howToAmend, howToResume, needsItsIssue, withCommas } from "./wording.js";
import * as words from "./overview.js";

const DAYS_DRAWN = 14;
const FEWEST_DAYS = 3;
/** Both colours stand out on a light page and on a dark one. */
const BLUE = "#4184e4";
const PURPLE = "#986ee2";

const LONGEST_TITLE = 80;
const LONGEST_REASON = 400;

const noWrap = (text: string) => text.replaceAll(" ", "\u00a0");
const section = (heading: string, blocks: Block[]): Block[] => [`## ${heading}`, ...blocks];

/** The state branch's README. It is read long after it is written, so it gives dates and never ages. */
export function dashboard(overview: Overview): string {
  const written = overview.now.toISOString().slice(0, 16).replace("T", " ");
  return document([
    "# Harness",
    words.isEmpty(overview) ? "No runs yet." : headline(overview),
    `<sub>As of ${written}; all times are UTC. Harness rewrites this page whenever a run changes.</sub>`,
    ...[waitingList, alertList, activeTable, recentTable, results, costs].flatMap((part) => part(overview)),
  ]);
}

function headline({ waiting, active, days, now }: Overview): string {
  return dotted([
    waiting.count > 0 ? `**⚠ ${withCommas(waiting.count)} waiting for a person**` : "Nothing waits for a person",
    `${withCommas(active.count)} active`,
    `${cost(days.at(-1) ?? NO_COST)} spent on ${words.shortDate(now.toISOString())}`,
  ]);
}

function runLink({ issue_id, issue_url }: RecentRun): string {
  // A browser breaks a line after a hyphen, unless a word joiner follows it.
  const id = /^GH-\d+$/.test(issue_id) ? issue_id.replace("-", "-&NoBreak;") : cell(issue_id, LONGEST_TITLE);
  return issue_url ? link(id, issue_url.replaceAll("|", "%7C")) : id;
}

function unlisted({ runs, count }: UnfinishedRuns): Block {
  return count > runs.length ? `And ${withCommas(count - runs.length)} more, which \`harness status\` lists.` : null;
}

function whatToType(run: Run): string {
  if (needsItsIssue(run)) return "To start over, apply the label to the issue again.";
  if (run.error_code === "disputed") return [howToAmend(run), howToResume(run)].filter(Boolean).join(" ");
  if (run.error_code === "cycle") return howToResume(run) ?? "";
  const isQuestion = waitsFor(run, "question");
  const first = awaitsCommand(run) ? "" : "When that is seen to, ";
  const comment = `comment \`/harness ${words.verbFor(run)}\``;
  const onGitHub = isQuestion ? `answer on the issue, then ${comment}` : `${comment} on the issue`;
  const text = first + (run.issue_number === null ? `run ${code(words.suggestedCommand(run))}` : onGitHub);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

function waitingList({ waiting, now }: Overview): Block[] {
  if (waiting.count === 0) return [];
  const rows = waiting.runs.map((run) => {
    const head = `**${runLink(run)}** ${inline(run.title, LONGEST_TITLE)} · since ${words.shortDate(words.statusChangedAt(run), now)}`;
    return `- ${head}\\\n  ${inline(words.whyItWaits(run), LONGEST_REASON)}\\\n  → ${whatToType(run)}\n`;
  });
  return section("Waiting for a person", [rows.join("\n").trimEnd(), unlisted(waiting)]);
}

/** A recent run's alerts stay for as long as it is listed, since a run often ends soon after them. */
function alertList({ waiting, active, recent }: Overview): Block[] {
  const unfinished = [...waiting.runs, ...active.runs].map((run) => ({ ...run, alerts: alertsOf(run) }));
  const rows = [...unfinished, ...recent].flatMap((run) =>
    (run.alerts ?? []).map((alert) => `- **${runLink(run)}** ${inline(alert)}`),
  );
  return rows.length === 0 ? [] : section("⚠ Alerts", [{ head: "", rows }]);
}

function activeTable({ active, now }: Overview): Block[] {
  if (active.count === 0) return [];
  const rows = active.runs.map((run) => {
    const delay = words.delayOf(run);
    return [
      runLink(run),
      cell(run.title, LONGEST_TITLE),
      words.progressOf(run) + (delay ? `<br><sub>${cell(delay, 160)}</sub>` : ""),
      noWrap(`${words.shortDate(run.started_at, now)} ${run.started_at.slice(11, 16)}`),
    ];
  });
  return section("Active", [table(["Run", "Title", "Progress", "Started"], rows), unlisted(active)]);
}

function resultLink({ pr_url, pull, report_url }: RecentRun): string {
  const url = (pr_url ?? report_url)?.replaceAll("|", "%7C");
  if (url === undefined) return "";
  return link(pr_url === null ? "report" : pull ? `#${pull.number}` : "pull request", url);
}

function recentTable({ recent, now }: Overview): Block[] {
  if (recent.length === 0) return [];
  const rows = recent.map((run) => [
    runLink(run),
    cell(run.title, LONGEST_TITLE),
    noWrap(`${cell(words.resultWords(run))} ${resultLink(run)}`.trim()),
    words.costOrDash(run.usage),
    noWrap(words.shortDate(endOf(run), now)),
  ]);
  return section("Recent runs", [table(["Run", "Title", "Result", "Cost", "Ended"], rows)]);
}

function results(overview: Overview): Block[] {
  if (overview.recent.length === 0) return [];
  return section("Results", [
    table(["", words.LAST_DAYS, "All time"], words.figureRows(overview)),
    "<sub>An issue counts once, by its latest run. The rates leave out cancelled runs and open pull requests.</sub>",
  ]);
}

function costs(overview: Overview): Block[] {
  const { lastDays, allTime, days } = overview;
  if (allTime.calls === 0) return [];
  const roles = words
    .costByRole(allTime)
    .map(([role, spent]) => [
      cellCode(role),
      words.costOrDash(lastDays.by_role[role] ?? NO_COST),
      words.costOrDash(spent),
    ]);
  const busyDays = days
    .filter(({ calls, succeeded, failed }) => calls + succeeded + failed > 0)
    .map((day) => [day.date, withCommas(day.succeeded), withCommas(day.failed), words.costOrDash(day)]);
  return section("Cost", [
    costByDayChart(overview),
    folded(`${words.LAST_DAYS}, day by day`, table(["Day", "Succeeded", "Failed", "Cost"], busyDays.reverse())),
    costByRoleChart(overview),
    folded("All time, by role", table(["Role", words.LAST_DAYS, "All time"], roles)),
  ]);
}

/** The amounts go in the labels and the scale is hidden, since Mermaid draws a bar even for zero. */
function barChart(title: string, colour: string, bars: { name: string; dollars: number }[]): string | null {
  const highest = Math.max(0, ...bars.map(({ dollars }) => dollars));
  if (highest < 0.01) return null;
  const xyChart = {
    width: 700,
    height: 50 + 26 * bars.length,
    titleFontSize: 16,
    xAxis: { showTick: false, showAxisLine: false, labelPadding: 8 },
    yAxis: { showTick: false, showAxisLine: false, showLabel: false },
  };
  const themeVariables = { xyChart: { backgroundColor: "transparent", plotColorPalette: colour } };
  return diagram({ xyChart, themeVariables }, [
    "xychart-beta horizontal",
    `title "${title}"`,
    `x-axis [${bars.map(({ name, dollars }) => `"${mermaidText(name, 20)} · $${dollars.toFixed(2)}"`).join(", ")}]`,
    `y-axis 0 --> ${highest.toFixed(3)}`,
    `bar [${bars.map(({ dollars }) => dollars.toFixed(3)).join(", ")}]`,
  ]);
}

/** Newest first, back to the first day that cost anything. */
function costByDayChart({ days }: Overview): string | null {
  const bars = days
    .slice(-DAYS_DRAWN)
    .map(({ date, cost_usd }) => ({ name: words.shortDate(date), dollars: cost_usd }));
  const first = bars.findIndex(({ dollars }) => dollars > 0);
  return barChart("Cost by day", BLUE, bars.slice(Math.min(first, bars.length - FEWEST_DAYS)).reverse());
}

function costByRoleChart({ lastDays, days }: Overview): string | null {
  const bars = words.costByRole(lastDays).map(([name, { cost_usd }]) => ({ name, dollars: cost_usd }));
  return barChart(`Cost by role, last ${days.length} days`, PURPLE, bars);
}
