import { logText, oneLine } from "../../report/escape.js";
import { counted } from "../../report/wording.js";
import { STATE_BRANCH } from "../../run/names.js";
import type { ConfigReport } from "./config.js";
import type { Imported } from "./import.js";
import type { Row } from "./rows.js";

const MOST_LINES = 30;

export interface MigrationReport {
  dry_run: boolean;
  sources: { path: string; kind: string; rows: number }[];
  /** `repository` is null for the checkout's own state branch. */
  branches: (Imported & { repository: string | null })[];
  no_equivalent: { table: string; row: string; reason: string }[];
  /** The rows that had a secret taken out. */
  redacted: { table: string; row: string }[];
  config: ConfigReport | null;
  notes: string[];
}

/** For each table that holds runs, the fields that Harness has no use for. */
const UNUSED_FIELDS = new Map([
  ["sqlite/tasks", ["plan_path"]],
  ["json/runs", ["worktree", "pid", "content_hash", "next_retry_at"]],
]);

/** The parts of the report that say which data is stored but has no meaning in Harness. */
export function rowReport(rows: Row[]): Pick<MigrationReport, "no_equivalent" | "redacted" | "notes"> {
  const tables = new Set(rows.map(({ daemon, table }) => `${daemon}/${table}`));
  const named = ({ table, name }: Row) => ({ table, row: name });
  return {
    no_equivalent: rows.flatMap((row) =>
      [...(row.reason ? [row.reason] : []), ...(row.run?.losses ?? [])].map((reason) => ({ ...named(row), reason })),
    ),
    redacted: rows.filter(({ hadSecret }) => hadSecret).map(named),
    notes: [...tables].map((table) => {
      const fields = UNUSED_FIELDS.get(table);
      const what = fields ? `${fields.join(", ")} in ${table}` : `the table ${table}`;
      return `Harness has no use for ${what}, and only keeps ${(fields?.length ?? 1) > 1 ? "them" : "it"}.`;
    }),
  };
}

function list(heading: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  const rest = lines.length > MOST_LINES ? [`… and ${lines.length - MOST_LINES} more, which --json lists`] : [];
  return [[heading, ...[...lines.slice(0, MOST_LINES), ...rest].map((line) => `  ${line}`)].join("\n")];
}

function branchText({ repository, runs, kept }: MigrationReport["branches"][number], dryRun: boolean): string[] {
  const words = {
    imported: dryRun ? "to import" : "imported",
    updated: dryRun ? "to update" : "updated",
    unchanged: "already imported",
    left: "left as Harness has it",
  };
  const place = `${STATE_BRANCH} ${repository ? `of ${repository}` : "in this checkout"}`;
  // Runs that wait for a person come first, so that they are not cut from a long list.
  const rows = runs
    .toSorted((a, b) => Number(b.status === "waiting") - Number(a.status === "waiting"))
    .map(({ issue_id, was, status, action }) => [
      oneLine(issue_id),
      `${oneLine(was)} -> ${status ?? "unreadable"}`,
      words[action],
    ]);
  const width = (column: number) => Math.max(...rows.slice(0, MOST_LINES).map((row) => row[column]?.length ?? 0));
  const [idWidth, changeWidth] = [width(0), width(1)];
  const lines = rows.map(
    ([id = "", change = "", action]) => `${id.padEnd(idWidth)}  ${change.padEnd(changeWidth)}  ${action}`,
  );
  return [
    ...list(`${counted(runs.length, "run")} on ${place}:`, lines),
    ...list(
      `Every row, as the daemon stored it, on ${place}:`,
      kept.map(({ path, rows, added }) => `${path}: ${counted(rows, "row")}, ${added} new`),
    ),
  ];
}

function configText(config: ConfigReport, dryRun: boolean): string[] {
  const { source, path, action, text } = config;
  const outcome = {
    written: dryRun ? `would be written to ${path}` : `is written to ${path}. Commit it to the default branch`,
    unchanged: `is already in ${path}`,
    left: `is not written, since ${path} exists. Merge the text below into it, or pass --out`,
  }[action];
  const changes = [
    ...config.renamed.map(({ from, to }) => `${from} is now ${to}`),
    ...config.no_equivalent.map(({ key, reason }) => `${oneLine(key)} has no equivalent: ${reason}`),
  ];
  const showsText = action === "left" || (dryRun && action === "written");
  return [
    [`The conversion of ${source} ${outcome}.`, ...changes.map((line) => `  ${line}`)].join("\n"),
    ...(showsText ? [text.trimEnd().replace(/^(?=.)/gm, "    ")] : []),
  ];
}

export function migrationText(report: MigrationReport): string {
  const { dry_run: dryRun, sources, branches, config } = report;
  const waiting = branches.flatMap(({ runs }) => runs).find(({ status }) => status === "waiting");
  const howToStart = `A run that waits starts over when you label its issue again, or name it to \`harness run\`.`;
  const rowName = ({ table, row }: { table: string; row: string }) => oneLine(`${row} in ${table}`);
  const blocks = [
    ...list(
      "Read:",
      sources.map(({ path, rows }) => `${path}: ${counted(rows, "row")}`),
    ),
    ...branches.flatMap((branch) => branchText(branch, dryRun)),
    ...list(
      "Kept, with no equivalent:",
      report.no_equivalent.map((row) => `${rowName(row)}: ${oneLine(row.reason)}`),
    ),
    ...list("Kept with *** in place of a secret:", report.redacted.map(rowName)),
    ...(config ? configText(config, dryRun) : []),
    ...list(
      "Notes:",
      [...(waiting ? [howToStart] : []), ...(config?.notes ?? []), ...report.notes].map((note) => oneLine(note)),
    ),
    ...(dryRun ? ["This was a dry run: nothing was written."] : []),
  ];
  return logText(blocks.join("\n\n"));
}
