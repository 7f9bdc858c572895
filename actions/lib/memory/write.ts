import { SCHEMA_VERSION, type Run } from "../run/schema.js";
import type { StateDraft } from "../state/draft.js";
import { notedIn, type Due } from "./derive.js";
import { putRecord } from "./journal/state.js";
import { keepDecisions } from "./knowledge.js";
import { recordSchema, type JournalRecord } from "./record.js";
import type { Change } from "./run-index.js";
import { mayWrite, requireScope } from "./scopes.js";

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
  standIns: Change[] = [],
): Promise<void> {
  // An analysis that ended in questions only guessed at their answers, and was done again.
  const superseded = journal.filter(({ kind }) => kind === "analysis").slice(0, -1);
  const decisions = journal.flatMap((record) =>
    mayWrite(record.role, "knowledge", "decisions") && !superseded.includes(record) ? record.decisions : [],
  );
  return keepDecisions(draft, run, [...standIns.flatMap((change) => change.decisions), ...decisions]);
}
