import { distance } from "fastest-levenshtein";
import { ToolError } from "./tool.js";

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

/**
 * Replaces `oldText`, matched exactly or else ignoring spacing. It works on bytes, read as Latin-1, so that the rest of
 * the file survives in any encoding.
 */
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
    // The last line's ending is outside the match, so it is kept.
    const endingFrom = index === added.length - 1 ? removed.at(-1) : (same ?? removed[index]);
    return { text, ending: endingFrom?.ending || nearby };
  });
  return [...lines.slice(0, from), ...inserted, ...lines.slice(to)].map(({ text, ending }, index, all) => ({
    text,
    ending: index === all.length - 1 ? "" : ending || nearby,
  }));
}

/** Collapses spaces and tabs. `trim()` would take some bytes of a UTF-8 character for spaces. */
function squeeze(line: string): string {
  return line.replace(/[ \t]+/g, " ").replace(/^ | $/g, "");
}

/** The first two places where `wanted` stands as whole lines, if spaces and tabs are overlooked. */
function findLoosely(lines: string[], wanted: string[]): number[] {
  const framed = (some: string[]) => `\n${some.map(squeeze).join("\n")}\n`;
  const text = framed(lines);
  const needle = framed(wanted);
  const first = needle.trim() === "" ? -1 : text.indexOf(needle);
  if (first === -1) return [];
  const offsets = [first, text.indexOf(needle, first + 1)].filter((offset) => offset !== -1);
  return offsets.map((offset) => text.slice(0, offset).split("\n").length - 1);
}

/** Indents `lines` as the file does, going by how `quoted` differs from `actual`. Null when that would be a guess. */
function reindent(lines: string[], quoted: string[], actual: string[]): string[] | null {
  const indents = new Map<string, string>();
  for (const [index, line] of quoted.entries()) {
    if (squeeze(line) === "") continue;
    const indent = indentOf(actual[index]!);
    if ((indents.get(indentOf(line)) ?? indent) !== indent) return null;
    indents.set(indentOf(line), indent);
  }
  const result = lines.map((line, index) => {
    const unchanged = quoted[index] === line ? index : quoted.indexOf(line);
    return actual[unchanged] ?? shift(line, indents);
  });
  return result.every((line) => line !== null) ? result : null;
}

function shift(line: string, indents: Map<string, string>): string | null {
  if (squeeze(line) === "" || [...indents].every(([from, to]) => from === to)) return line;
  const [nearest] = [...indents].filter(([from]) => line.startsWith(from)).sort(([a], [b]) => b.length - a.length);
  if (!nearest) return null;
  const [from, to] = nearest;
  const shifted = to + line.slice(from.length);
  const mixesTabsAndSpaces = indentOf(shifted) !== to && new Set(indentOf(shifted)).size > 1;
  return mixesTabsAndSpaces ? null : shifted;
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)![0];
}

const MAX_LINES = 30;
const MAX_WIDTH = 200;

function ambiguous(lines: string[], starts: number[]): ToolError {
  const places = starts.map((start) => excerpt(lines, start, 1)).join("\n...\n");
  const message = `old matches more than once. Add nearby lines to make it unique. The first two matches:\n${places}`;
  return new ToolError("INVALID_INPUT", message);
}

function notFound(lines: string[], oldLines: string[]): ToolError {
  const sample = (line: string) => squeeze(line).slice(0, MAX_WIDTH);
  const wanted = oldLines.map(sample);
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best), "");
  const distances = lines.map(sample).map((line) => distance(line, longest) / Math.max(line.length, longest.length, 1));
  const nearest = distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
  const shown = excerpt(lines, nearest - Math.min(wanted.indexOf(longest), MAX_LINES / 2), oldLines.length);
  const hint = shown.includes("\uFFFD") ? " Bytes shown as \uFFFD are not UTF-8: keep them out of old." : "";
  const message = `old is not in the file. Copy it exactly, without line numbers.${hint} The nearest lines:\n${shown}`;
  return new ToolError("INVALID_INPUT", message);
}

function excerpt(lines: string[], start: number, count: number): string {
  const from = Math.max(0, start - 2);
  const shown = lines.slice(from, Math.max(0, start) + Math.min(count, MAX_LINES) + 2);
  const numbered = shown.map((line, index) => `${from + index + 1}\t${line.slice(0, MAX_WIDTH)}`);
  return Buffer.from(numbered.join("\n"), "latin1").toString();
}
