// What the state branch holds of an issue's memory: the entries that have not left it, and receipts for the others.
import { z } from "zod";
import { MEMORY_BACKENDS } from "../../config/schema.js";
import { runPath } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";
import type { StateView } from "../../state/view.js";
import { digestOf, ENTRY_KEY, entryOf, partOf, recordEntry, traceOf, type Entry } from "./entry.js";
import {
  indexPath,
  journalFolder,
  keyOf,
  parsed,
  receiptsPath,
  recordSchema,
  snapshotPath,
  type JournalRecord,
} from "./record.js";
import { indexSchema } from "./run-index.js";
import { memoryFile, memoryFiles } from "./storage.js";

const receiptsSchema = z.record(
  z.string().regex(ENTRY_KEY),
  z.object({ in: z.enum(MEMORY_BACKENDS).exclude(["state"]), sha256: z.string() }),
);

/** Where each entry that has left the state branch went, by its key. Only a receipt proves that Harness wrote one. */
export type Receipts = z.infer<typeof receiptsSchema>;

/** `receipts.json` covers all of the issue's runs. The run has a copy of its own, so that it can do without the file. */
export async function receiptsOn(view: StateView, id: string): Promise<Receipts> {
  const filed = parsed(await memoryFile(view, id, receiptsPath(id)), receiptsSchema);
  return filed ?? receiptsSchema.safeParse((await view.runOrArchived(id))?.receipts).data ?? {};
}

/** It needs no lease: each of a job's writes starts from the stored run, and none changes this field. */
export async function putReceipts(draft: StateDraft, id: string, receipts: Receipts): Promise<void> {
  draft.putDocument(receiptsPath(id), receipts);
  const current = await draft.view.run(id);
  const run = current ?? (await draft.view.archivedRun(id));
  const path = current ? runPath(id) : await draft.view.archivedPath(id);
  if (run === null || path === null) return;
  const own = Object.entries(receipts).filter(([key]) => traceOf(key) === run.trace_id);
  draft.putDocument(path, { ...run, receipts: Object.fromEntries(own) });
}

export function pathOf(id: string, key: string): string {
  return { record: `${journalFolder(id)}/${key}.json`, index: indexPath(id), snapshot: snapshotPath(id) }[partOf(key)];
}

export function putRecord(draft: StateDraft, record: JournalRecord): void {
  draft.putDocument(pathOf(record.issue_id, keyOf(record)), recordSchema.parse(record));
}

/** Oldest first. Anything that is not a valid record of this issue is skipped. */
export async function recordsOn(view: StateView, id: string): Promise<JournalRecord[]> {
  const records = [...(await memoryFiles(view, id, journalFolder(id)))].flatMap(([path, bytes]) => {
    const record = parsed(bytes, recordSchema);
    return record && pathOf(record.issue_id, keyOf(record)) === path ? [record] : [];
  });
  return records.sort((a, b) => a.at.localeCompare(b.at));
}

/** The records, oldest first, and then the index and the snapshot. */
export async function entriesOn(view: StateView, id: string): Promise<Entry[]> {
  const index = entryOf("index", (await memoryFile(view, id, indexPath(id)))?.toString() ?? null);
  const snapshot = entryOf("snapshot", (await view.file(snapshotPath(id)))?.toString() ?? null);
  return [...(await recordsOn(view, id)).map(recordEntry), index, snapshot].filter((entry) => entry !== null);
}

/** The index as it was last sent to a backend, from the branch's history. It is for when the backend cannot give it. */
export async function sentIndex(view: StateView, id: string): Promise<string | null> {
  const proofs = Object.entries(await receiptsOn(view, id)).filter(([key]) => partOf(key) === "index");
  if (proofs.length === 0) return null;
  const entry = entryOf("index", JSON.stringify(await view.lastVersion(indexPath(id), indexSchema)));
  return entry && proofs.some(([, { sha256 }]) => sha256 === digestOf(entry)) ? entry.text : null;
}
