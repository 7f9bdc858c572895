import type { GitHub } from "../../trackers/github/github.js";
import { keyOf, parsed, recordSchema, type JournalRecord } from "../record.js";
import type { Journal } from "./journal.js";

/** GitHub takes 65,536 characters, the marker among them. */
const LONGEST_RECORD = 65_000;

const nameOf = (record: JournalRecord) => `journal/${keyOf(record)}`;

/** No line of indented JSON can close a fence, and nothing inside one is a mention or a link. */
function markdownOf(record: JournalRecord): string {
  const json = JSON.stringify(recordSchema.parse(record), null, 2);
  return `<details><summary>Harness journal: ${record.name}</summary>\n\n\`\`\`json\n${json}\n\`\`\`\n\n</details>`;
}

export function commentJournal(github: GitHub, issueNumber: number, id: string): Journal {
  async function own() {
    const writes = new Map<string, boolean>();
    const found: { commentId: number; record: JournalRecord }[] = [];
    for (const { id: commentId, body, author, byApp } of await github.comments(issueNumber)) {
      const record = parsed(/\n```json\r?\n([^]*)\n```/.exec(body)?.[1], recordSchema);
      if (author === null || record?.issue_id !== id || !body.startsWith(`<!-- harness:${nameOf(record)} -->`))
        continue;
      if (!byApp && !writes.has(author)) writes.set(author, await github.canWrite(author));
      if (byApp || writes.get(author)) found.push({ commentId, record });
    }
    return found;
  }

  return {
    read: async () => (await own()).map(({ record }) => record),
    async put(records) {
      for (const record of records) {
        const markdown = markdownOf(record);
        if (markdown.length <= LONGEST_RECORD) await github.putComment({ issueNumber, name: nameOf(record), markdown });
      }
    },
    async remove(records) {
      const keys = new Set(records.map(keyOf));
      for (const { commentId, record } of await own())
        if (keys.has(keyOf(record))) await github.deleteComment(commentId);
    },
  };
}
