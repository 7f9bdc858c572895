import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { StateDraft } from "../../state/draft.js";
import type { StateStore } from "../../state/store.js";
import type { StateView } from "../../state/view.js";
import type { CommentId, Discussion, Tracker } from "../../trackers/tracker.js";
import { journalFolder, keyOf, parsed, receiptsPath, recordSchema, type JournalRecord } from "./record.js";
import { memoryFile, memoryFiles, readTexts, unpackMemory, writeText } from "./storage.js";

/** The records of one issue's runs, in one backend. Every call is safe to repeat. */
export interface Journal {
  /** Returns the records in no particular order, and skips anything that is not a valid record of this issue. */
  read(): Promise<JournalRecord[]>;
  /** Replaces any record with the same key. A record that is too large for the backend is skipped. */
  put(records: JournalRecord[]): Promise<void>;
  remove(records: JournalRecord[]): Promise<void>;
}

const receiptsSchema = z.record(z.string(), z.object({ in: z.enum(["comments", "folder"]), sha256: z.string() }));

/** Where each record that has left the state branch went, by its key. */
type Receipts = z.infer<typeof receiptsSchema>;

export function digestOf(record: JournalRecord): string {
  return createHash("sha256")
    .update(JSON.stringify(recordSchema.parse(record)))
    .digest("hex");
}

export async function receiptsOn(view: StateView, id: string): Promise<Receipts> {
  return parsed(await memoryFile(view, id, receiptsPath(id)), receiptsSchema) ?? {};
}

/** Any app can post a comment and any writer can edit one, so only the receipt proves that Harness wrote a record. */
export function matchesReceipt(receipts: Receipts, record: JournalRecord): boolean {
  return receipts[keyOf(record)]?.sha256 === digestOf(record);
}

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
    put: (records) =>
      store.write(`${id}: add records`, (draft) => records.forEach((record) => putRecord(draft, record))),
    remove: (records) =>
      store.write(`${id}: remove records`, async (draft) => {
        await unpackMemory(draft, id);
        for (const record of records) draft.remove(recordPath(record));
      }),
  };
}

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

/** GitHub allows 65,536 characters in a comment, including the marker. */
const LONGEST_RECORD = 65_000;

const nameOf = (record: JournalRecord) => `journal/${keyOf(record)}`;

/** No line of indented JSON can close a fence, and nothing inside one is a mention or a link. */
function markdownOf(record: JournalRecord): string {
  const json = JSON.stringify(recordSchema.parse(record), null, 2);
  return `<details><summary>Harness journal: ${record.name}</summary>\n\n\`\`\`json\n${json}\n\`\`\`\n\n</details>`;
}

export function commentJournal(tracker: Pick<Tracker, "isTrusted">, discussion: Discussion, id: string): Journal {
  async function trustedRecords() {
    const isTrustedAuthor = new Map<string, boolean>();
    const found: { commentId: CommentId; record: JournalRecord }[] = [];
    for (const { id: commentId, body, author, byApp } of await discussion.comments()) {
      const record = parsed(/\n```json\r?\n([^]*)\n```/.exec(body)?.[1], recordSchema);
      if (author === null || record?.issue_id !== id || !body.startsWith(`<!-- harness:${nameOf(record)} -->`))
        continue;
      if (!byApp && !isTrustedAuthor.has(author)) isTrustedAuthor.set(author, await tracker.isTrusted(author));
      if (byApp || isTrustedAuthor.get(author)) found.push({ commentId, record });
    }
    return found;
  }

  return {
    read: async () => (await trustedRecords()).map(({ record }) => record),
    async put(records) {
      for (const record of records) {
        const markdown = markdownOf(record);
        if (markdown.length <= LONGEST_RECORD) await discussion.put({ name: nameOf(record), markdown });
      }
    },
    async remove(records) {
      const keys = new Set(records.map(keyOf));
      for (const { commentId, record } of await trustedRecords())
        if (keys.has(keyOf(record))) await discussion.remove(commentId);
    },
  };
}
