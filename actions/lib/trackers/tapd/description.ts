// The memory's index lies in the description, between two lines that a person can see, since TAPD may strip any other
// mark. The description is cut as text and never rewritten, so what people wrote keeps its every byte.
import { decodeHTML } from "entities";
import { wordsIn } from "../words.js";

const START = "Harness memory index begins. Edits inside it are overwritten.";
const END = "Harness memory index ends.";

/** A cut can leave part of one, which then reads as letters. */
const LONGEST_ENTITY = 10;

/** An editor may change a space into another kind. */
const loosely = (line: string) => line.replaceAll(".", "\\.").replaceAll(" ", "(?:\\s|&nbsp;|&#160;)+");
const MARKERS = new RegExp(`(${loosely(START)})|${loosely(END)}`, "g");

/** A word joiner keeps an index that quotes a marker from ending there. */
const [WORDS, BROKEN_WORDS] = [/(?<=Harness\s+memory\s+in)(?=dex)/g, /(?<=Harness\s+memory\s+in)\u2060(?=dex)/g];

const OPENED = String.raw`(?:<(?:p|strong|b|span|pre|code)\b[^<>]{0,300}>\s{0,9}){0,4}`;
const CLOSED = String.raw`(?:\s{0,9}<\/(?:p|span|pre|code)>){0,4}`;
const BREAK = String.raw`(?:\s|<br ?\/?>){1,20}`;
/** An index starts with this title, and ends with its payload, whose head has a checksum of the words between. */
const FIRST_TITLE = new RegExp(`${OPENED}(?<=>\\s{0,9})Checkpoint(?=\\s{0,9}<)`, "g");
const PAYLOAD = new RegExp(
  String.raw`${OPENED}harness-memory [\w-]+/index ([\da-f]{8}) 1/1:${BREAK}(?:[\w+/]{120}${BREAK})*[\w+/=]{1,120}${BREAK}\.${CLOSED}`,
  "g",
);
const LONE_MARKER = new RegExp(`<p>(?:${MARKERS.source})</p>|${MARKERS.source}`, "g");

interface Parts {
  /** What people wrote before, between and after the indexes. A copy and paste can make several. */
  written: string[];
  indexes: string[];
}

/** A marker that has lost its partner marks nothing, because the text beside it may be a person's. */
function markedParts(description: string): Parts {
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

/** Whether this is the readable part of an index, to which nobody has added a word or a picture. */
function isUntouched(html: string, checksum: string): boolean {
  const text = decodeHTML(html.replace(BROKEN_WORDS, "").replace(/<[^<>]*>/g, " "));
  return !/<(img|video|iframe)\b/i.test(html) && wordsIn(text) === checksum;
}

/** Finds the indexes that have lost a marker. Where the words were changed they are a person's, and only the payload goes. */
function unmarkedParts(html: string): Parts {
  const parts: Parts = { written: [], indexes: [] };
  let from = 0;
  for (const payload of html.matchAll(PAYLOAD)) {
    const before = html.slice(from, payload.index);
    const title = [...before.matchAll(FIRST_TITLE)].at(-1)?.index;
    const start = title !== undefined && isUntouched(before.slice(title), payload[1]!) ? title : before.length;
    parts.written.push(before.slice(0, start));
    parts.indexes.push(before.slice(start) + payload[0]);
    from = payload.index + payload[0].length;
  }
  parts.written.push(html.slice(from));
  // A marker that stayed could pair up with a later index's, around a person's text.
  if (from > 0) parts.written = parts.written.map((text) => text.replace(LONE_MARKER, ""));
  return parts;
}

function partsOf(description: string): Parts {
  const marked = markedParts(description);
  const rest = marked.written.map(unmarkedParts);
  return {
    written: rest.flatMap(({ written }) => written),
    indexes: [...marked.indexes, ...rest.flatMap(({ indexes }) => indexes)],
  };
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
