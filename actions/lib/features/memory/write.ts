import { SCHEMA_VERSION, type Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { StateDraft } from "../../state/draft.js";
import { notedIn, recordsDue, type Due } from "./derive.js";
import { putRecord, receiptsOn, recordsOn } from "./journal-backends.js";
import { keepDecisions } from "./knowledge.js";
import {
  indexPath,
  mayWrite,
  recordSchema,
  requireScope,
  snapshotPath,
  unsentPath,
  type JournalRecord,
} from "./record.js";
import { restore } from "./restore.js";
import { indexOf, type IndexChange } from "./run-index.js";
import { snapshotText, type FlushReason } from "./snapshot.js";
import { memoryFile } from "./storage.js";

/** The one way into the journal. An executor's record takes in the notes that are pending. */
export function writeRecord(draft: StateDraft, run: Run, due: Due, now: Date): JournalRecord {
  const { name, kind, role } = due;
  requireScope(role, "flow", kind);
  const { issue_id, trace_id } = run;
  const head = { schema_version: SCHEMA_VERSION, issue_id, trace_id, name, kind, role, at: now.toISOString() };
  const entry = { ...due.entry(), ...(role === "executor" && notedIn(run)) };
  const record = recordSchema.parse(draft.secrets.redactAll({ ...head, ...entry }));
  putRecord(draft, record);
  run.journal.push(name);
  if (role === "executor") run.notes = [];
  return record;
}

/**
 * The one way into the repository's knowledge: the decisions in the journal of a run that has succeeded. `standIns` are
 * what the index says of records that are out of reach, whose decisions would otherwise be forgotten for good.
 */
export function writeKnowledge(
  draft: StateDraft,
  run: Run,
  journal: JournalRecord[],
  standIns: IndexChange[] = [],
): Promise<void> {
  // An analysis that ended in questions only guessed at their answers, and was done again.
  const superseded = journal.filter(({ kind }) => kind === "analysis").slice(0, -1);
  const decisions = journal.flatMap((record) =>
    mayWrite(record.role, "knowledge", "decisions") && !superseded.includes(record) ? record.decisions : [],
  );
  return keepDecisions(draft, run, [...standIns.flatMap((change) => change.decisions), ...decisions]);
}

/**
 * Flushes the snapshot of a run that is changed from outside any job, with the records that are due. Call it after the
 * change, and before the run is put. It asks no other backend: the index stands in for the records that are there.
 */
export async function flushSnapshot(draft: StateDraft, run: Run, reason: FlushReason = "pause"): Promise<void> {
  const { view } = draft;
  const id = run.issue_id;
  const now = new Date();
  if (draft.files.has(snapshotPath(id))) return;
  const stored = (await memoryFile(view, id, indexPath(id)))?.toString() ?? null;
  const { changes } = restore(run, { snapshots: [], index: stored, journal: await recordsOn(view, id) }, now);

  const due = recordsDue(run);
  for (const one of due) changes.set(one.name, writeRecord(draft, run, one, now));
  const index = indexOf(run, changes);
  if (due.length > 0) {
    draft.putDocument(indexPath(id), index);
    if (Object.keys(await receiptsOn(view, id)).length > 0) draft.putText(unsentPath(id), "");
  }
  draft.putText(snapshotPath(id), snapshotText(draft.secrets.redactAll(run), index, reason, [], now));
}

/** A run that is paused or cancelled from outside its job may next be taken up on another machine. */
export async function flushIfStopped(draft: StateDraft, run: Run): Promise<void> {
  if (waitsFor(run, "paused")) await flushSnapshot(draft, run, "pause");
  else if (run.status === "cancelled") await flushSnapshot(draft, run, "stop");
}
