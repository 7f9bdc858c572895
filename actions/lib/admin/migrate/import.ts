import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { valueAt } from "../../config/tree.js";
import { contentHash, newRun, UNKNOWN_TEXT, type IssueText } from "../../features/queue/requests.js";
import { SCHEMA_VERSION, type Run, type Status } from "../../run/schema.js";
import { hasEnded, type Pins } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { usableSettings } from "../../runtime/settings.js";
import { parseDocument, runPath, schemaOfRun } from "../../state/documents.js";
import { StateDraft } from "../../state/draft.js";
import type { StateStore } from "../../state/store.js";
import type { StateView } from "../../state/view.js";
import type { OldRun } from "./old-run.js";
import type { Row } from "./rows.js";

const LONGEST_REASON = 4000;
const LONGEST_BRIEF_REASON = 200;

type RunRow = Row & { run: OldRun };

function whyStopped({ ending, status, fields }: OldRun): string | null {
  if (ending === "succeeded") return null;
  const details = fields.error ? `\n\n${clip(fields.error, LONGEST_REASON)}` : "";
  if (ending !== null) return `The earlier daemon ended it as ${ending}.${details}`;
  const pull = fields.pr_url ? " It has a pull request: finish that by hand, or close it first." : "";
  // Lists of waiting runs show only the first paragraph, so a brief reason goes there.
  const reason = fields.error?.trim() ?? "";
  const isBrief = reason !== "" && reason.length <= LONGEST_BRIEF_REASON && !reason.includes("\n");
  const left = `The earlier daemon left it unfinished, as "${status}"${isBrief ? ` (${reason})` : ""}.`;
  return `${left} Harness can only start it over.${pull}${isBrief ? "" : details}`;
}

/**
 * An unfinished run is imported as waiting for a person: its plan and worktree were the daemon's, and nobody has yet
 * agreed to pay for it again. `issue` is the issue's current text, whose hash detects a later edit of finished work.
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
    // Only a label applied after this time counts as a new request. A label from the daemon's time does not.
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

type Action = "imported" | "updated" | "unchanged" | "left";

/** A stored run is replaced only if it is an import whose status Harness has not changed, and the row is newer. */
export function actionOn(row: RunRow, stored: Run | "unreadable" | undefined): Action {
  if (stored === undefined) return "imported";
  if (stored === "unreadable" || stored.imported?.at !== stored.status_changed_at) return "left";
  if (stored.imported.row === row.key) return "unchanged";
  const age = { changedAt: stored.imported.changed_at, isOver: hasEnded(stored.status) };
  return compare(ageOf(row), age) > 0 ? "updated" : "left";
}

const keptSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  rows: z.array(z.looseObject({ key: z.string(), row: z.unknown() })),
});

/** A state branch, and the rows that belong on it. */
export interface Destination {
  host: Host;
  rows: Row[];
  /** The issues that could be started today. */
  issues: IssueText[];
}

export interface Imported {
  runs: { issue_id: string; was: string; status: Status | null; action: Action }[];
  kept: { path: string; rows: number; added: number }[];
}

const idIn = (path: string) => path.replace(/^.*\/|\.json$/gs, "");

/** Every run that the branch knows of, read in a few git processes however many there are. */
async function storedRuns(view: StateView): Promise<Map<string, Run | "unreadable">> {
  const runs = new Map<string, Run | "unreadable">();
  for (const [path, bytes] of await view.filesUnder("archive")) {
    try {
      runs.set(idIn(path), parseDocument(path, bytes, schemaOfRun(idIn(path))));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      runs.set(idIn(path), "unreadable");
    }
  }
  const active = (await view.queue()).runs.map(({ issue_id }) => issue_id);
  const readable = new Map((await view.allRuns()).map((run) => [run.issue_id, run]));
  for (const id of new Set([...(await view.list("runs")).map(idIn), ...active]))
    runs.set(id, readable.get(id) ?? (await view.readableRun(id)) ?? "unreadable");
  return runs;
}

const keptPath = ({ daemon, table }: Row) => `legacy/${daemon}/${encodeURIComponent(table)}.json`;

/** Stores the raw rows. None is ever removed, so a row that the daemon has since changed is stored in both forms. */
async function keep(draft: StateDraft, path: string, rows: Row[]): Promise<Imported["kept"][number]> {
  const kept = (await draft.document(path, keptSchema)) ?? { schema_version: SCHEMA_VERSION, rows: [] };
  const missing = new Map(rows.map(({ key, data }) => [key, { key, row: data }]));
  for (const { key } of kept.rows) missing.delete(key);
  if (missing.size > 0) draft.putDocument(path, { ...kept, rows: [...kept.rows, ...missing.values()] });
  return { path, rows: rows.length, added: missing.size };
}

/** Puts the runs and the raw rows in the draft. The draft stays empty if all were imported before. */
async function importRows(draft: StateDraft, { rows, issues }: Destination, pins: Pins): Promise<Imported> {
  const now = new Date();
  const issuesById = new Map(issues.map((issue) => [issue.id, issue]));
  const result: Imported = { runs: [], kept: [] };
  const stored = await storedRuns(draft.view);
  for (const row of latestRows(rows.filter((row): row is RunRow => row.run !== null))) {
    let run = stored.get(row.run.id);
    const action = actionOn(row, run);
    if (action === "imported" || action === "updated") {
      run = importedRun(row, issuesById.get(row.run.id), pins, now);
      draft.putRun(run);
    }
    const status = typeof run === "object" ? run.status : null;
    result.runs.push({ issue_id: row.run.id, was: row.run.status, status, action });
  }
  for (const path of new Set(rows.map(keptPath))) {
    const ofTable = rows.filter((row) => keptPath(row) === path);
    result.kept.push(await keep(draft, path, ofTable));
  }
  return result;
}

/**
 * `--local` leaves the runs of GitHub issues in the checkout. Once the runs `ids` are on GitHub, these copies would be
 * listed and counted twice and would never be updated, so they are removed. The daemon's raw rows stay.
 */
export async function dropCopies(store: StateStore, ids: string[]): Promise<void> {
  const moved = new Set(ids);
  await store.write("Drop the runs that are now on GitHub", async (draft) => {
    const { view, queue } = draft;
    const current = (await view.allRuns()).map(({ issue_id }) => runPath(issue_id));
    const copies = [...current, ...(await view.filesUnder("archive")).keys()].filter((path) => moved.has(idIn(path)));
    if (copies.length === 0) return;
    for (const path of copies) draft.remove(path);
    queue.runs = queue.runs.filter(({ issue_id }) => !moved.has(issue_id));
    draft.putQueue();
  });
}

/** A local issue is private to its author, so none of its rows are pushed. */
export const isLocal = ({ run, data }: Row) =>
  run ? run.number === null : /^local-/i.test(String(valueAt(data, ["issue_id"])));

/**
 * Keeps another repository's GH-7 from being imported as this repository's. `names` are this repository's names, the
 * current one first.
 */
export function forRepository(rows: Row[], names: string[]): Row[] {
  const isForeign = ({ run }: Row) =>
    run?.repo && !names.some((name) => name.toLowerCase() === run.repo?.toLowerCase());
  const other = rows.find(isForeign)?.run?.repo;
  if (other && rows.every((row) => !row.run?.repo || isForeign(row))) {
    throw new Failure(
      "config",
      `These runs belong to ${other}, and this checkout's repository is ${names[0]}. Migrate in a checkout of ` +
        `${other} or, if the repository was renamed, pass --renamed-from ${other}.`,
    );
  }
  return rows.map((row) => (isForeign(row) ? { ...row, run: null, reason: `It belongs to ${row.run?.repo}.` } : row));
}

/**
 * Imports the rows in one commit, or in none when the branch has them all. A dry run makes the same draft and discards
 * it.
 */
export async function migrateTo(destination: Destination, { dryRun = false }): Promise<Imported> {
  const { host } = destination;
  const { commit } = (await usableSettings(host.repo)).settings;
  const pins = { config_commit: commit, base_branch: await host.repo.defaultBranch(), base_commit: commit };
  const change = (draft: StateDraft) => importRows(draft, destination, pins);
  if (!dryRun) return host.store.write("Import the earlier daemon's state", change);
  const view = await host.store.read();
  return change(new StateDraft(view, await view.queue(), host.secrets));
}
