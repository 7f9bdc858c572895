import { recordsDue } from "../../memory/derive.js";
import { receiptsOn } from "../../memory/journal/receipts.js";
import { recordsOn } from "../../memory/journal/state.js";
import { memoryFile } from "../../memory/packed.js";
import { indexPath, snapshotPath, unsentPath } from "../../memory/paths.js";
import { restore } from "../../memory/restore.js";
import { indexOf } from "../../memory/run-index.js";
import { snapshotText, type FlushReason } from "../../memory/snapshot.js";
import { writeRecord } from "../../memory/write.js";
import type { Run } from "../../run/schema.js";
import type { StateDraft } from "../../state/draft.js";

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
