// The memory's index lies in the description, between two lines that a person can see, since TAPD may strip any other
// mark. The description is cut as text and never rewritten, so what people wrote keeps its every byte.
const START = "Harness memory index begins. Edits inside it are overwritten.";
const END = "Harness memory index ends.";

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
