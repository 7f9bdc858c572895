import { quote } from "../prompt-text.js";
import type { Place } from "./mentions.js";
import type { Survey, SurveyedFile } from "./survey.js";
import { definitionsIn, extentOf } from "./symbols.js";

type Range = NonNullable<Place["lines"]>;

/** A file of up to this many lines is shown whole, and so is a definition. */
const SHORT = 120;
const HEAD = 30;
/** Lines around a place that is in no short definition, and around any place when room is scarce. */
const MARGIN = { wide: 12, narrow: 3 };
const LONGEST_LINE = 400;
const HEADING_BYTES = 100;
/** Words are a guess, unlike a path, so fewer of them count. */
const MOST_FOUND = 8;
const MOST_POINTED = 40;
/** The issue of a large plan names every task's files, and each round would pay for them all. */
const MOST_WHOLE = 8;

/** The ways to show a place, the fullest first. */
function rangesFor(file: SurveyedFile, wanted: Range): Range[] {
  const { lines } = file;
  if (wanted.first > lines.length) return [];
  const definitions = definitionsIn(file);
  const around = (margin: number) => ({ first: wanted.first - margin, last: wanted.last + margin });
  const enclosing = definitions
    .filter(({ line }) => line <= wanted.first && line > wanted.first - SHORT)
    .map((definition) => extentOf(definition, lines))
    .findLast(({ first, last }) => last >= wanted.last && last - first < SHORT);
  const isDefinition = definitions.some(({ line }) => line === wanted.first);
  const start = { first: wanted.first - MARGIN.narrow, last: wanted.first + (isDefinition ? 2 * HEAD : HEAD) };
  const fullest = enclosing ?? (isDefinition && wanted.first === wanted.last ? start : around(MARGIN.wide));
  return [fullest, around(MARGIN.narrow), start];
}

/** The lines chosen so far from each file, within a number of bytes. A line that two places share counts once. */
class Selection {
  readonly chosen = new Map<SurveyedFile, Set<number>>();

  constructor(private bytesLeft: number) {}

  /** Takes the first of the ranges that fits in `share` of what is left. */
  take(file: SurveyedFile, ranges: Range[], share = 1): void {
    const own = this.chosen.get(file) ?? new Set();
    for (const { first, last } of ranges) {
      const fresh: number[] = [];
      for (let line = Math.max(1, first); line <= Math.min(last, file.lines.length); line++)
        if (!own.has(line)) fresh.push(line);
      const bytes = fresh.reduce((sum, line) => sum + Buffer.byteLength(numbered(file, line)) + 1, HEADING_BYTES);
      if (fresh.length === 0) return;
      if (bytes > this.bytesLeft * share) continue;
      this.bytesLeft -= bytes;
      this.chosen.set(file, new Set([...own, ...fresh]));
      return;
    }
  }
}

function lineOf({ lines }: SurveyedFile, line: number): string {
  const text = lines[line - 1]!;
  return text.length > LONGEST_LINE
    ? `${text.slice(0, LONGEST_LINE).replace(/[\uD800-\uDBFF]$/, "")} [line cut]`
    : text;
}

const numbered = (file: SurveyedFile, line: number) => `${line}\t${lineOf(file, line)}`;

function excerptOf(file: SurveyedFile, chosen: Set<number>, show: typeof lineOf): string {
  const lines = [...chosen].sort((a, b) => a - b);
  const text = lines.flatMap((line, at) => [...(at > 0 && lines[at - 1] !== line - 1 ? ["…"] : []), show(file, line)]);
  const path = JSON.stringify(file.path).slice(1, -1);
  const what = lines.length === file.lines.length ? `The file ${path}` : `Part of ${path} (${file.lines.length} lines)`;
  return quote(`${what}, as it is now`, [{ exact: text.join("\n") }]);
}

/**
 * The code that the surveyed texts point to, in `maxBytes`. Lines come before whole files. A small model gets no line
 * numbers, since it would copy them into its edits.
 */
export function excerptSections({ files, pointed, found }: Survey, maxBytes: number, smallModel: boolean): string[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const selection = new Selection(maxBytes);
  const whole = (file: SurveyedFile) => ({ first: 1, last: file.lines.length });
  const takeLines = (places: Place[]) => {
    for (const { path, lines } of places) {
      const file = byPath.get(path);
      // No one place may crowd out the next.
      if (file && lines) selection.take(file, rangesFor(file, lines), 2 / 3);
    }
  };

  // If no file is named, the one that the words point to most stands in.
  const leads = pointed.length > 0 ? pointed : found.slice(0, 1);
  const named = [...new Set(leads.flatMap(({ path }) => byPath.get(path) ?? []))];
  const isInNamed = ({ path }: Place) => named.includes(byPath.get(path)!);
  takeLines(pointed.filter(({ lines }) => lines).slice(0, MOST_POINTED));
  takeLines(found.filter(isInNamed).slice(0, MOST_FOUND));
  for (const file of named.slice(0, MOST_WHOLE)) {
    const hasLines = selection.chosen.has(file);
    if (file.lines.length <= SHORT) selection.take(file, [whole(file)]);
    else if (!hasLines) selection.take(file, [whole(file), { first: 1, last: HEAD }], 1 / 2);
  }
  // Once somebody has given lines, a guess at others is more likely to be noise.
  if (!pointed.some(({ lines }) => lines)) takeLines(found.filter((place) => !isInNamed(place)).slice(0, MOST_FOUND));
  return [...selection.chosen].map(([file, lines]) => excerptOf(file, lines, smallModel ? lineOf : numbered));
}
