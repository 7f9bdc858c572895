import { ToolError } from "../tool.js";
import { findLoosely, reindent } from "./loose-match.js";
import { ambiguous, notFound } from "./refusal.js";

interface Line {
  text: string;
  ending: string;
}

/** Replaces `count` lines from index `start`. */
interface Splice {
  start: number;
  count: number;
  lines: string[];
}

const BOM = "\xEF\xBB\xBF";

/** Works on bytes, one to a character, so that whatever the edit leaves alone survives in any encoding. */
export function applyEdit(content: Buffer, oldText: string, newText: string): Buffer {
  const bytes = content.toString("latin1");
  const bom = bytes.startsWith(BOM) ? BOM : "";
  const bytesOf = (text: string) => Buffer.from(bom ? text.replace(/^\uFEFF/, "") : text).toString("latin1");
  const old = bytesOf(oldText).replaceAll("\r\n", "\n");
  const replacement = bytesOf(newText).replaceAll("\r\n", "\n");
  if (old === "") throw new ToolError("INVALID_INPUT", "old is empty. Quote the text to replace, or use write_file.");

  const lines = linesOf(bytes.slice(bom.length));
  const texts = lines.map((line) => line.text);
  const splice = exactSplice(texts, old, replacement) ?? looseSplice(texts, old, replacement);
  const edited = spliced(lines, splice).map((line) => line.text + line.ending);
  return Buffer.from(bom + edited.join(""), "latin1");
}

/** The last line has no ending, and is empty when the file ends with a newline. */
function linesOf(bytes: string): Line[] {
  return bytes.split("\n").map((text, index, all) => {
    if (index === all.length - 1) return { text, ending: "" };
    return text.endsWith("\r") ? { text: text.slice(0, -1), ending: "\r\n" } : { text, ending: "\n" };
  });
}

function exactSplice(lines: string[], old: string, replacement: string): Splice | null {
  const text = lines.join("\n");
  const at = text.indexOf(old);
  if (at === -1) return null;
  const lineAt = (offset: number) => text.slice(0, offset).split("\n").length - 1;
  const again = text.indexOf(old, at + 1);
  if (again !== -1) throw ambiguous(lines, [lineAt(at), lineAt(again)]);

  const start = lineAt(at);
  const count = old.split("\n").length;
  const touched = lines.slice(start, start + count).join("\n");
  return { start, count, lines: touched.replace(old, () => replacement).split("\n") };
}

function looseSplice(lines: string[], old: string, replacement: string): Splice {
  const oldLines = old.split("\n");
  const newLines = replacement.split("\n");
  if (oldLines.at(-1) === "" && newLines.at(-1) === "") {
    oldLines.pop();
    newLines.pop();
  }
  const [start, again] = findLoosely(lines, oldLines);
  if (start === undefined) throw notFound(lines, oldLines);
  if (again !== undefined) throw ambiguous(lines, [start, again]);
  const indented = reindent(newLines, oldLines, lines.slice(start, start + oldLines.length));
  if (indented === null) throw notFound(lines, oldLines);
  return { start, count: oldLines.length, lines: indented };
}

/** A line that the edit only quotes keeps its own ending. A new line takes that of its neighbour. */
function spliced(lines: Line[], { start, count, lines: texts }: Splice): Line[] {
  const removed = lines.slice(start, start + count);
  const added = [...texts];
  let from = start;
  let to = start + count;
  for (; removed.length > 0 && removed.at(-1)?.text === added.at(-1); to -= 1) {
    removed.pop();
    added.pop();
  }
  for (; removed.length > 0 && removed[0]?.text === added[0]; from += 1) {
    removed.shift();
    added.shift();
  }
  const nearby = lines[from]?.ending || lines.findLast((line) => line.ending)?.ending || "\n";
  const inserted = added.map((text, index) => {
    const same = removed[index]?.text === text ? removed[index] : removed.find((line) => line.text === text);
    // The last ending lies past the match.
    const model = index === added.length - 1 ? removed.at(-1) : (same ?? removed[index]);
    return { text, ending: model?.ending || nearby };
  });
  return [...lines.slice(0, from), ...inserted, ...lines.slice(to)].map(({ text, ending }, index, all) => ({
    text,
    ending: index === all.length - 1 ? "" : ending || nearby,
  }));
}
