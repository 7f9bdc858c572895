import { z } from "zod";
import { Failure } from "../../base/failure.js";
import type { IssueText } from "../../features/queue/requests.js";
import type { Row } from "../../legacy/rows.js";
import { SCHEMA_VERSION, type Run, type Status } from "../../run/schema.js";
import type { Pins } from "../../run/transitions.js";
import { parseDocument, schemaOfRun } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";
import type { StateView } from "../../state/view.js";
import { actionOn, importedRun, latestRows, type Action, type RunRow } from "./imported-run.js";

const keptSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  rows: z.array(z.looseObject({ key: z.string(), row: z.unknown() })),
});

/** What goes to one state branch. */
export interface Batch {
  rows: Row[];
  pins: Pins;
  /** The issues that could be started today, by id. */
  issues: Map<string, IssueText>;
}

export interface Imported {
  runs: { issue_id: string; was: string; status: Status | null; action: Action }[];
  kept: { path: string; rows: number; added: number }[];
}

/** Every run that the branch knows of, read in a few git processes however many there are. */
async function storedRuns(view: StateView): Promise<Map<string, Run | "unreadable">> {
  const runs = new Map<string, Run | "unreadable">();
  const idIn = (path: string) => path.replace(/^.*\/|\.json$/gs, "");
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

/** A row is added once and never removed, so one that the daemon has changed since is there in both forms. */
async function keep(draft: StateDraft, path: string, rows: Row[]): Promise<Imported["kept"][number]> {
  const kept = (await draft.document(path, keptSchema)) ?? { schema_version: SCHEMA_VERSION, rows: [] };
  const missing = new Map(rows.map(({ key, data }) => [key, { key, row: data }]));
  for (const { key } of kept.rows) missing.delete(key);
  if (missing.size > 0) draft.putDocument(path, { ...kept, rows: [...kept.rows, ...missing.values()] });
  return { path, rows: rows.length, added: missing.size };
}

/** Puts the runs and every row in the draft. What is there already leaves it empty. */
export async function importRows(draft: StateDraft, { rows, pins, issues }: Batch, now: Date): Promise<Imported> {
  const result: Imported = { runs: [], kept: [] };
  const stored = await storedRuns(draft.view);
  for (const row of latestRows(rows.filter((row): row is RunRow => row.run !== null))) {
    let run = stored.get(row.run.id);
    const action = actionOn(row, run);
    if (action === "imported" || action === "updated") {
      run = importedRun(row, issues.get(row.run.id), pins, now);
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
