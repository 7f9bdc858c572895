// The memory's index lies in the description, between two lines that a person can see, since TAPD may strip any other
// mark. The description is cut as text and never rewritten, so what people wrote keeps its every byte.
import { decodeHTML } from "entities";

const START = "Harness memory index begins. Edits inside it are overwritten.";
const END = "Harness memory index ends.";

/** A cut can leave part of one, which then reads as letters. */
const LONGEST_ENTITY = 10;

/** An editor may change a space into another kind. */
const loosely = (line: string) => line.replaceAll(".", "\\.").replaceAll(" ", "(?:\\s|&nbsp;|&#160;)+");
const MARKERS = new RegExp(`(${loosely(START)})|${loosely(END)}`, "g");

/** A word joiner keeps an index that quotes a marker from ending there. */
const [WORDS, BROKEN_WORDS] = [/(?<=Harness\s+memory\s+in)(?=dex)/g, /(?<=Harness\s+memory\s+in)\u2060(?=dex)/g];

interface Parts {
  /** What people wrote before, between and after the indexes. A copy and paste can make several. */
  written: string[];
  indexes: string[];
}

/** A marker that has lost its partner marks nothing, because the text beside it may be a person's. */
function partsOf(description: string): Parts {
  const parts: Parts = { written: [], indexes: [] };
  let from = 0;
  let start: RegExpExecArray | null = null;
  for (const marker of description.matchAll(MARKERS)) {
    if (start && !marker[1]) {
      const end = marker.index + marker[0].length;
      const isAlone = description.endsWith("<p>", start.index) && description.startsWith("</p>", end);
      parts.written.push(description.slice(from, start.index - (isAlone ? "<p>".length : 0)));
      parts.indexes.push(description.slice(start.index + start[0].length, marker.index));
      from = end + (isAlone ? "</p>".length : 0);
    }
    start = marker[1] ? marker : null;
  }
  parts.written.push(description.slice(from));
  return parts;
}

export const withoutIndex = (description: string) => partsOf(description).written.join("");

/** The index's HTML, or null. */
export const indexIn = (description: string) => partsOf(description).indexes[0]?.replace(BROKEN_WORDS, "") ?? null;

/** A new index goes last, and a later one takes its place. */
export function withIndex(description: string, html: string | null): string {
  const [above, ...below] = partsOf(description).written;
  const index = html === null ? "" : `<p>${START}</p>${html.replace(WORDS, "\u2060")}<p>${END}</p>`;
  return above + index + below.join("");
}

/** What is left of a text whatever TAPD does to its markup, its spaces and its emoji. */
const lettersOf = (html: string) =>
  decodeHTML(html.replace(/<[^<>]*(>|$)/g, "")).replace(/[^\w\u00c0-\u1fff\u3040-\ud7ff]/g, "");

export function hasSameIndex(sent: string, kept: string): boolean {
  const [one, other] = [sent, kept].map(indexIn).map((html) => html && lettersOf(html));
  return one === other;
}

/** TAPD kept the start of what it was sent, into the index or past it, and dropped the rest. */
export function isCutShort(sent: string, kept: string): boolean {
  const [whole, part] = [lettersOf(sent), lettersOf(kept)];
  return kept.includes(START) && part.length < whole.length && whole.startsWith(part.slice(0, -LONGEST_ENTITY));
}
