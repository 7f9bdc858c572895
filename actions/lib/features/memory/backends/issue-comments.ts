import { markerOf, trustedAmong, type Discussion, type Tracker } from "../../../trackers/tracker.js";
import { entryOf, fileText, nameOf, partOf, type Entry } from "../entry.js";
import type { Backend, Copy } from "./backend.js";
import { blocksFor, captionOf, copyIn, joined } from "./payload.js";

/** GitHub allows 65,536 characters in a comment, including the marker. */
const LONGEST_COMMENT = 65_000;

const isRecord = (key: string) => partOf(key) === "record";
const commentName = (key: string) => `${isRecord(key) ? "journal" : "memory"}/${key}`;
const folded = (summary: string, body: string) => `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** No line of indented JSON can close a fence, and nothing inside one is a mention or a link. */
function markdownOf(entry: Entry): string {
  const name = nameOf(entry.key);
  if (isRecord(entry.key)) return folded(`Harness journal: ${name}`, `\`\`\`json\n${fileText(entry)}\`\`\``);
  return folded(`Harness memory: ${name}`, joined(blocksFor(entry, captionOf(entry))));
}

function copyOf(key: string, body: string): Copy | null {
  if (isRecord(key)) return entryOf("record", /\n```json\r?\n([^]*)\n```/.exec(body)?.[1] ?? null);
  return copyIn(body.replace(/^[^]*?<\/summary>/, ""));
}

/** The comments of a GitHub issue, one for each entry. */
export function issueCommentsBackend(tracker: Pick<Tracker, "isTrusted">, discussion: Discussion): Backend {
  const keyIn = (body: string, keys: string[]) => keys.find((key) => body.startsWith(markerOf(commentName(key))));

  async function commentsOf(keys: string[]) {
    const named = (await discussion.comments()).filter(({ body }) => keyIn(body, keys));
    const apps = named.filter(({ byApp }) => byApp).map(({ author }) => author);
    return trustedAmong(tracker, named, Infinity, apps);
  }

  return {
    async read(keys) {
      return (await commentsOf(keys)).flatMap(({ body }) => {
        const key = keyIn(body, keys)!;
        const copy = copyOf(key, body);
        return copy?.key === key ? [copy] : [];
      });
    },
    async put(entries) {
      for (const entry of entries) {
        const markdown = markdownOf(entry);
        if (markdown.length <= LONGEST_COMMENT) await discussion.put({ name: commentName(entry.key), markdown });
      }
    },
    async remove(keys) {
      for (const { id } of await commentsOf(keys)) await discussion.remove(id);
    },
  };
}
