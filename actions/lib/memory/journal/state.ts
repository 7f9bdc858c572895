import type { StateDraft } from "../../state/draft.js";
import type { StateStore } from "../../state/store.js";
import type { StateView } from "../../state/view.js";
import { memoryFiles, unpackMemory } from "../packed.js";
import { journalFolder } from "../paths.js";
import { keyOf, parsed, recordSchema, type JournalRecord } from "../record.js";
import type { Journal } from "./journal.js";

export const recordPath = (record: JournalRecord) => `${journalFolder(record.issue_id)}/${keyOf(record)}.json`;

export async function recordsOn(view: StateView, id: string): Promise<JournalRecord[]> {
  return [...(await memoryFiles(view, id, journalFolder(id)))].flatMap(([path, bytes]) => {
    const record = parsed(bytes, recordSchema);
    return record && recordPath(record) === path ? [record] : [];
  });
}

export function putRecord(draft: StateDraft, record: JournalRecord): void {
  draft.putDocument(recordPath(record), recordSchema.parse(record));
}

export function stateJournal(store: StateStore, id: string): Journal {
  return {
    read: async () => recordsOn(await store.read(), id),
    put: (records) => store.write(`${id}: add records`, (draft) => records.forEach((one) => putRecord(draft, one))),
    remove: (records) =>
      store.write(`${id}: remove records`, async (draft) => {
        await unpackMemory(draft, id);
        for (const record of records) draft.remove(recordPath(record));
      }),
  };
}
