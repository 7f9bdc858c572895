import { deliveryComment, isMilestone, milestoneComment } from "../../report/item-comments.js";
import { typeOf } from "../../run/analysis.js";
import { externalOf } from "../../run/names.js";
import { SCHEMA_VERSION, type Run } from "../../run/schema.js";
import { asAmended } from "../../run/statements.js";
import { waitsFor } from "../../run/transitions.js";
import type { StateDraft } from "../../state/draft.js";
import { fromNotes, recordsDue, type DueRecord } from "./derive.js";
import { keepDecisions } from "./knowledge.js";
import { putRecord, receiptsOn, recordsOn, sentIndex } from "./on-state.js";
import {
  indexPath,
  keyOf,
  mayWrite,
  recordSchema,
  requireScope,
  snapshotPath,
  unsentPath,
  type JournalRecord,
} from "./record.js";
import { restore } from "./restore.js";
import { brief, indexOf, type IndexChange } from "./run-index.js";
import { snapshotText, type FlushReason } from "./snapshot.js";
import { memoryFile } from "./storage.js";

/** A follow-up is discussed on its pull request, and a report is its own delivery. */
function announce({ secrets }: StateDraft, run: Run, record: JournalRecord): void {
  if (externalOf(run.issue_id) === null || run.follow.current || !isMilestone(run, record)) return;
  const name = keyOf(record);
  if (record.kind !== "delivery") run.outbox.push({ name, markdown: milestoneComment(record) });
  else if (typeOf(run) !== "RESEARCH")
    run.outbox.push({ name, markdown: deliveryComment(secrets.redactAll(run)), delivers: true });
}

/** Writes the records that are due. They are read back in order of time, so each is a millisecond after the last. */
export function writeDueRecords(draft: StateDraft, run: Run, now: Date): JournalRecord[] {
  return recordsDue(run).map((due, index) => writeRecord(draft, run, due, new Date(now.getTime() + index)));
}

/** The only way to add to the journal. An executor's record also takes the pending notes. */
export function writeRecord(draft: StateDraft, run: Run, due: DueRecord, now: Date): JournalRecord {
  const { name, kind, role } = due;
  requireScope(role, "flow", kind);
  const { issue_id, trace_id } = run;
  const head = { schema_version: SCHEMA_VERSION, issue_id, trace_id, name, kind, role, at: now.toISOString() };
  const entry = { ...due.entry(), ...(role === "executor" && fromNotes(run)) };
  const record = recordSchema.parse(draft.secrets.redactAll({ ...head, ...entry }));
  putRecord(draft, record);
  run.journal.push(name);
  if (role === "executor") run.notes = [];
  announce(draft, run, record);
  return record;
}

/**
 * The only way to add to the repository's knowledge: it stores the decisions in a successful run's journal. `standIns`
 * are the index's summaries of unreadable records, whose decisions would otherwise be lost for good.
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
  const standing = [...standIns.flatMap((change) => change.decisions), ...decisions].flatMap((decision) => {
    const text = asAmended(run, decision.text, brief);
    return text === null ? [] : [{ ...decision, text }];
  });
  return keepDecisions(draft, run, standing);
}

/**
 * Writes the snapshot and the due records of a run that is changed outside any job. Call it after the change, and
 * before `putRun`. It reads only the state branch: the index stands in for records in other backends.
 */
export async function flushSnapshot(draft: StateDraft, run: Run, reason: FlushReason): Promise<void> {
  const { view } = draft;
  const id = run.issue_id;
  const now = new Date();
  if (draft.files.has(snapshotPath(id))) return;
  const stored = (await memoryFile(view, id, indexPath(id)))?.toString() ?? (await sentIndex(view, id));
  const { changes } = restore(run, { snapshots: [], index: stored, journal: await recordsOn(view, id) }, now);

  const due = writeDueRecords(draft, run, now);
  for (const record of due) changes.set(record.name, record);
  const index = indexOf(run, changes);
  if (due.length > 0) draft.putDocument(indexPath(id), index);
  if (Object.keys(await receiptsOn(view, id)).length > 0) draft.putText(unsentPath(id), "");
  draft.putText(snapshotPath(id), snapshotText(draft.secrets.redactAll(run), index, reason, [], now));
}

/** A run that is paused or cancelled from outside its job may be resumed on another machine, so it needs a snapshot. */
export async function flushIfStopped(draft: StateDraft, run: Run): Promise<void> {
  if (waitsFor(run, "paused")) await flushSnapshot(draft, run, "pause");
  else if (run.status === "cancelled") await flushSnapshot(draft, run, "stop");
}
