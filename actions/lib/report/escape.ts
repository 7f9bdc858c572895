// Text from issues, models and commands enters Markdown, logs and commits only through this file.
import { clip } from "../base/text.js";

const LONGEST_LINE = 400;
export const LONGEST_BLOCK = 6000;
const LONGEST_INLINE_COMMAND = 80;

// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

function unicodeEscapes(text: string): string {
  return text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Drops colours, and spells out whatever else could move a cursor or reorder a line. */
export function printable(text: string): string {
  return text
    .replace(COLOUR, "")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, unicodeEscapes);
}

function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return text.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$/, "") + "…";
}

export function oneLine(text: string, maxLength = LONGEST_LINE): string {
  return shorten(
    printable(text)
      .trim()
      .replace(/[ \t\n]+/g, " "),
    maxLength,
  );
}

function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(Math.max(shortest, ...runs.map((run) => run.length + 1)));
}

function span(text: string): string {
  if (text === "") return "";
  const fence = fenceFor(text, 1);
  const padding = /^`|`$/.test(text) ? " " : "";
  return fence + padding + text + padding + fence;
}

function cellSpan(text: string): string {
  // Parsers disagree on whether `\\|` ends a cell, so such code is written without backticks.
  if (text.includes("\\|")) return `<code>${text.replace(/[!-/:-@[-`{-~]/g, "\\$&")}</code>`;
  return span(text).replaceAll("|", "\\|");
}

// GitHub finds mentions and references after it has resolved escapes and entities. Only code is exempt.
const QUOTED_OR_WORD = /`([^`\s](?:[^`]*[^`\s])?)`|[\w@#./:+%=?&~-]+/g;
const LIVE = /@.|#\d|GH-\d|:\/\/|www\.|\/(issues|pulls?)\/\d/i;
const MARKUP = /[\\`*[\]<>&~|]|(?<![a-z\d])_|_(?![a-z\d])|\$(?=.*\$)/gi;

/**
 * Splits a line into prose (even indexes) and code (odd indexes). Code is what the author put in backticks, and any
 * word that GitHub would turn into a mention or a link.
 */
function proseAndCode(line: string): string[] {
  const parts: string[] = [];
  let end = 0;
  for (const { 0: match, 1: quoted, index } of line.matchAll(QUOTED_OR_WORD)) {
    if (quoted === undefined && !LIVE.test(match)) continue;
    const taken = quoted === undefined ? match.replace(/[.:?]+$/, "") : match;
    // Two spans that touch would read as one longer run of backticks.
    if (index === end && parts.length > 0) parts[parts.length - 1] += quoted ?? taken;
    else parts.push(line.slice(end, index), quoted ?? taken);
    end = index + taken.length;
  }
  return [...parts, line.slice(end)];
}

function markdownLine(line: string, asCode: (text: string) => string): string {
  return proseAndCode(line)
    .map((part, index) => (index % 2 === 0 ? part.replace(MARKUP, "\\$&") : asCode(part)))
    .join("");
}

/** Prose on one line, anywhere outside a table. */
export function inline(text: string, maxLength = LONGEST_LINE): string {
  return markdownLine(oneLine(text, maxLength), span)
    .replace(/^[#+=:-]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

export function cell(text: string, maxLength = LONGEST_LINE): string {
  return markdownLine(oneLine(text, maxLength), cellSpan);
}

/** Spacing and line breaks change what a command means, so both stay visible. */
function codeLine(text: string): string {
  return shorten(printable(text).trim().replaceAll("\n", " ↵ "), LONGEST_LINE);
}

export function code(text: string): string {
  return span(codeLine(text));
}

export function cellCode(text: string): string {
  return cellSpan(codeLine(text));
}

/** Whether a command needs a block of its own to be read, and copied, whole. */
export const isLong = (command: string) => command.length > LONGEST_INLINE_COMMAND || command.trim().includes("\n");

export function fenced(text: string, language = "text"): string {
  const content = clip(printable(text).trimEnd(), LONGEST_BLOCK);
  const fence = fenceFor(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

/** A model's prose with its paragraphs, lists and blocks of code, and no other markup. */
export function paragraphs(text: string): string {
  const whole = printable(text);
  // No block closes after the last bare fence, so each opening fence there would be a search to the end.
  const last = [...whole.matchAll(/^ *``` *$/gm)].at(-1);
  const end = last ? last.index + last[0].length : 0;
  const pieces = whole.slice(0, end).split(/^ *```.*\n([^]*?)^ *``` *$/m);
  pieces.push(pieces.pop()! + whole.slice(end));
  const item = (line: string) => {
    const [, marker = "", rest = line] = /^\s*([-*]|\d+\.) +([^]*)/.exec(line) ?? [];
    return `${marker.replace("*", "-")} ${inline(rest.replace(/^#+ /, ""), LONGEST_BLOCK)}`.trim();
  };
  const prose = (piece: string) =>
    piece.split(/\n\s*\n/).map((block) =>
      block
        .trim()
        .split(/\n(?=\s*(?:[-*]|\d+\.) )/)
        .map(item)
        .join("\n"),
    );
  return pieces
    .flatMap((piece, index) => (index % 2 === 1 ? [fenced(piece)] : prose(piece)))
    .filter(Boolean)
    .join("\n\n");
}

/**
 * Defuses workflow commands. The Actions runner obeys `::` at the start of a line and `##[` anywhere, and may ignore
 * invisible characters inside them.
 */
export function logText(text: string): string {
  return printable(text)
    .replace(/\[(?<=#\p{DI}*#\p{DI}*\[)/gu, " [")
    .replace(/^((?:[^\S\n]|\p{DI})*):(?=\p{DI}*:)/gmu, "$1\\:");
}

/** JSON that parses to the same data, and is as harmless in a log as `logText`. */
export function jsonText(data: unknown, indent: number): string {
  return JSON.stringify(data, null, indent).replace(/(?!\n)[\p{Cc}\p{DI}\u2028\u2029]|(?<=##)\[/gu, unicodeEscapes);
}

const CLOSING =
  /\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?)(?:[\s:]+|(?=#))(?=\S{0,500}(?:[#!]|GH-|\/issues\/|\/pulls?\/)\d)/gi;
const SKIP_CI = /\[(\s*(?:(?:skip|no)[\s_-]*(?:ci|actions)|(?:ci|actions)[\s_-]*skip)\s*)\]/gi;

/**
 * Stops a commit message from closing an issue or skipping CI. It is also for a title, which a squash makes into a
 * message. Neither has code spans to hide the words in, so they are changed.
 */
export function commitText(text: string): string {
  return printable(text)
    .replace(CLOSING, "$1 issue ")
    .replace(SKIP_CI, "($1)")
    .replace(/(skip)-(checks\s*:)/gi, "$1 $2");
}

/** A word joiner leaves a mention looking the same, and notifies nobody. */
export function withoutMentions(text: string): string {
  return text.replace(/(?<![a-z\d])@(?=[a-z\d])/gi, "@\u2060");
}
