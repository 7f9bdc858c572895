// A tracker or a wiki may strip or reformat whatever it is given. So an entry travels as visible text with no markup
// in it, after the words that people read:
//
//   harness-memory KEY WORDS 1/2:
//   H4sIAAAAAAAAA6tWyk0tLk5MT1WyUvJIzcnJV6oFAO3e5kMTAAAA.
//
// That is gzip, whose checksum covers the decoded text, in base64. WORDS is a checksum of the readable words.
import { gunzipSync, gzipSync } from "node:zlib";
import { inline } from "../../../report/escape.js";
import { wordsIn } from "../../../trackers/words.js";
import { nameOf, partOf, type Entry } from "../entry.js";
import { parsed } from "../record.js";
import { blocksOf, indexSchema } from "../run-index.js";
import type { Copy } from "./backend.js";

const PIECE = /harness-memory\s+([\w-]+\/[\w-]+)\s+([\da-f]{8})\s+(\d+)\/(\d+):([^.:]*)\./g;
const FENCE_AT_END = /(^|\n)[ \t]*(```|~~~).*\s*$/;
const LARGEST_ENTRY = 16 * 2 ** 20;

/** The blocks of Markdown that hold an entry: the readable ones, and then the payload in pieces of `longest` letters. */
export function blocksFor({ key, text }: Entry, readable: string[], longest = Infinity): string[] {
  const data = gzipSync(text).toString("base64");
  const pieces = data.match(new RegExp(`.{1,${Math.min(longest, data.length)}}`, "g"))!;
  const head = `harness-memory ${key} ${wordsIn(readable.join("\n"))}`;
  const fenced = (piece: string, at: number) =>
    ["```", `${head} ${at + 1}/${pieces.length}:`, ...piece.match(/.{1,120}/g)!, ".", "```"].join("\n");
  return [...readable, ...pieces.map(fenced)];
}

/** What people read: all that comes before the payload. */
export function readablePart(markdown: string): string {
  const first = [...markdown.matchAll(/harness\\?-memory\s+\S+\s+[\da-f]{8}\s+1\\?\//g)].at(-1);
  return (first ? markdown.slice(0, first.index).replace(FENCE_AT_END, "") : markdown).trim();
}

/** Null unless the text holds a whole payload. Of two pieces with one number the later counts, as it is no quotation. */
export function copyIn(markdown: string): Copy | null {
  const found = [...markdown.replace(/\\|<[^<>]*>/g, "").matchAll(PIECE)];
  const [, key, words, , count] = found.at(-1) ?? [];
  if (key === undefined) return null;
  const pieces = new Map(found.map(([, , , number, , data]) => [Number(number), data]));
  const data = [...pieces].filter(([number]) => number <= Number(count)).sort(([a], [b]) => a - b);
  try {
    const bytes = Buffer.from(data.map(([, piece]) => piece!.replace(/&#?\w+;|[^A-Za-z\d+/]/g, "")).join(""), "base64");
    const text = gunzipSync(bytes, { maxOutputLength: LARGEST_ENTRY }).toString();
    return { key, text, isReworded: wordsIn(readablePart(markdown)) !== words };
  } catch {
    return null;
  }
}

export const titleOf = (key: string) => `Harness memory: ${nameOf(key)}`;

/** For an entry that has no milestone to be read with. An index shows its five blocks, a line of Markdown an entry. */
export function captionOf({ key, text }: Entry): string[] {
  const index = partOf(key) === "index" && parsed(text, indexSchema);
  if (!index) return [titleOf(key)];
  return Object.entries(blocksOf(index)).flatMap(([title, lines]) => [
    `**${title}**`,
    ...(lines.length > 0 ? lines.map(({ text, record }) => `- ${inline(text)} (${record})`) : ["None."]),
  ]);
}

/** Keeps the items of a list together. */
export const joined = (blocks: string[]) => blocks.join("\n\n").replace(/^(- .*)\n\n(?=- )/gm, "$1\n");
