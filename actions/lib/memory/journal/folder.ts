import { rm } from "node:fs/promises";
import { join } from "node:path";
import { readTexts, writeText } from "../local-files.js";
import { keyOf, parsed, recordSchema, type JournalRecord } from "../record.js";
import type { Journal } from "./journal.js";

export function folderJournal(folder: string, id: string): Journal {
  const pathOf = (record: JournalRecord) => join(folder, record.issue_id, `${keyOf(record)}.json`);
  return {
    async read() {
      return [...(await readTexts(join(folder, id), ".json"))].flatMap(([path, text]) => {
        const record = parsed(text, recordSchema);
        return record && pathOf(record) === path ? [record] : [];
      });
    },
    async put(records) {
      for (const record of records)
        await writeText(pathOf(record), `${JSON.stringify(recordSchema.parse(record), null, 2)}\n`);
    },
    async remove(records) {
      for (const record of records) await rm(pathOf(record), { force: true });
    },
  };
}
