import { clip } from "../../base/text.js";
import { contentHash, newRun, UNKNOWN_TEXT, type IssueText } from "../../features/queue/requests.js";
import type { OldRun } from "../../legacy/old-run.js";
import type { Row } from "../../legacy/rows.js";
import type { Run } from "../../run/schema.js";
import { hasEnded, type Pins } from "../../run/transitions.js";

const LONGEST_REASON = 4000;
const LONGEST_BRIEF_REASON = 200;

export type RunRow = Row & { run: OldRun };

function whyStopped({ ending, status, fields }: OldRun): string | null {
  if (ending === "succeeded") return null;
  const said = fields.error ? `\n\n${clip(fields.error, LONGEST_REASON)}` : "";
  if (ending !== null) return `The earlier daemon ended it as ${ending}.${said}`;
  const pull = fields.pr_url ? " It has a pull request: finish that by hand, or close it first." : "";
  // Lists of what waits show the first paragraph alone.
  const reason = fields.error?.trim() ?? "";
  const isBrief = reason !== "" && reason.length <= LONGEST_BRIEF_REASON && !reason.includes("\n");
  const left = `The earlier daemon left it unfinished, as "${status}"${isBrief ? ` (${reason})` : ""}.`;
  return `${left} Harness can only start it over.${pull}${isBrief ? "" : said}`;
}

/**
 * A run that had not ended waits for a person: its plan and its worktree were the daemon's, and nobody has yet agreed
 * to pay for it again. `issue` is today's text, by which a later edit of finished work is told.
 */
export function importedRun(row: RunRow, issue: IssueText | undefined, pins: Pins, now: Date): Run {
  const { id, number, ending, status, startedAt, changedAt, fields } = row.run;
  const at = now.toISOString();
  const title = issue?.title ?? (number === null ? id : `Issue ${number}`);
  return {
    ...newRun({ id, number, url: null, title, body: "" }, pins, null, row.key, now),
    ...fields,
    content_hash: issue && ending === "succeeded" ? contentHash(issue) : UNKNOWN_TEXT,
    status: ending ?? "waiting",
    phase: ending === null ? "planning" : "done",
    error: whyStopped(row.run),
    error_code: ending === "succeeded" ? null : "imported",
    started_at: startedAt ?? changedAt ?? at,
    finished_at: ending && (changedAt ?? at),
    // A label that was applied after this time is a person asking again. One from the daemon's day is not.
    status_changed_at: at,
    imported: { daemon: row.daemon, status, row: row.key, changed_at: changedAt, at },
  };
}

type Age = { changedAt: string | null; isOver: boolean };

const compare = (a: Age, b: Age) =>
  (a.changedAt ?? "").localeCompare(b.changedAt ?? "") || Number(a.isOver) - Number(b.isOver);
const ageOf = ({ run }: RunRow): Age => ({ changedAt: run.changedAt, isOver: run.ending !== null });

/** Each issue's latest record. */
export function latestRows(rows: RunRow[]): RunRow[] {
  const latest = new Map<string, RunRow>();
  for (const row of rows) {
    const other = latest.get(row.run.id);
    if (other === undefined || compare(ageOf(row), ageOf(other)) >= 0) latest.set(row.run.id, row);
  }
  return [...latest.values()];
}

export type Action = "imported" | "updated" | "unchanged" | "left";

/** Only an import that Harness has not moved is ever replaced, and only by a later record of the daemon's. */
export function actionOn(row: RunRow, stored: Run | "unreadable" | undefined): Action {
  if (stored === undefined) return "imported";
  if (stored === "unreadable" || stored.imported?.at !== stored.status_changed_at) return "left";
  if (stored.imported.row === row.key) return "unchanged";
  const age = { changedAt: stored.imported.changed_at, isOver: hasEnded(stored.status) };
  return compare(ageOf(row), age) > 0 ? "updated" : "left";
}
