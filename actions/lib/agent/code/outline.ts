import { quote } from "../prompt-text.js";
import type { Survey } from "./survey.js";
import { definitionsIn, isSource, type Definition } from "./symbols.js";

const LIST_BYTES = 8_000;
const MAX_DEPTH = 4;
const MOST_SYMBOLS = 24;
const MOST_OUTLINED = 20;
const SYMBOLS_SHARE = 0.6;

/** Lists the paths down to `depth`, and counts the files in each folder there. Null if that takes over `maxBytes`. */
function listTo(depth: number, files: readonly string[], maxBytes = Infinity): string[] | null {
  const folder = new RegExp(`^(?:[^/]*/){${depth}}`);
  const counts = new Map<string, number>();
  let bytes = 0;
  for (const file of files) {
    const entry = folder.exec(file)?.[0] ?? file;
    if (!counts.has(entry)) bytes += entry.length + (entry === file ? 1 : " (100 files)\n".length);
    if (bytes > maxBytes) return null;
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  return [...counts].map(([entry, count]) => (entry.endsWith("/") ? `${entry} (${count} files)` : entry));
}

function firstThatFit(lines: string[], maxBytes: number): string[] {
  let bytes = 0;
  return lines.filter((line) => (bytes += Buffer.byteLength(line) + 1) <= maxBytes);
}

/** A repository's layout in about `maxBytes`, as deep as they allow. */
export function fileOverview(files: readonly string[], maxBytes = LIST_BYTES): string {
  if (files.reduce((bytes, file) => bytes + file.length + 1, 0) <= maxBytes) return files.join("\n");
  for (let depth = MAX_DEPTH; depth >= 1; depth--) {
    const lines = listTo(depth, files, maxBytes);
    if (lines) return lines.join("\n");
  }
  const top = listTo(1, files)!.sort((a, b) => Number(b.includes("/")) - Number(a.includes("/")));
  const shown = firstThatFit(top, maxBytes);
  return [...shown, ...(shown.length < top.length ? [`… and ${top.length - shown.length} more`] : [])].join("\n");
}

/** When a file has too many symbols, those that were named are kept, and then the outermost. */
function outlineOf(
  { path, definitions }: { path: string; definitions: Definition[] },
  words: Set<string>,
  most: number,
): string {
  const kept = definitions
    .toSorted((a, b) => Number(words.has(b.name)) - Number(words.has(a.name)) || a.indent - b.indent)
    .slice(0, most)
    .sort((a, b) => a.line - b.line);
  const rest = definitions.length > kept.length ? [`+${definitions.length - kept.length}`] : [];
  return [path, ...kept.map(({ name, line }) => `${name}:${line}`), ...rest].join(" ");
}

/** The most relevant files with their symbols, then the layout of the rest, in about `maxBytes` together. */
export function outlineSections({ files, words }: Survey, tracked: readonly string[], maxBytes: number): string[] {
  const ranked = files
    .filter(({ path }) => isSource(path))
    .slice(0, MOST_OUTLINED)
    .map((file) => ({ ...file, definitions: definitionsIn(file) }));
  // The lower a file ranks, the less is said of it.
  const lines = ranked.map((file, rank) => outlineOf(file, words, Math.ceil(MOST_SYMBOLS / Math.sqrt(rank + 1))));
  const shown = firstThatFit(lines, maxBytes * SYMBOLS_SHARE);
  const outlined = new Set(ranked.slice(0, shown.length).map(({ path }) => path));
  const outline = shown.join("\n");
  const others = fileOverview(
    tracked.filter((path) => !outlined.has(path)),
    outline === "" ? maxBytes : maxBytes * (1 - SYMBOLS_SHARE),
  );
  return [
    quote("Outline: the files most likely to matter, each with symbol:line", [{ exact: outline }]),
    quote(outline === "" ? "Files" : "Other files", [{ exact: others }]),
  ];
}
