// The parts of a CommonMark paragraph that can hide text or keep it as written, found in one pass. Emphasis does neither.
import { decodeHTMLStrict } from "entities";

export interface Range {
  start: number;
  end: number;
}

/** `label` is set when the address comes from a definition. */
export interface Target {
  url: string;
  title: string;
  label?: string;
}

export type Definition = Range & Required<Target>;

/** A link's range is what follows its text, or all of it if it has none. An `attachment` is an address alone on a line. */
export type Inline = Range &
  ({ type: "inlineCode" | "html" } | ({ type: "link" | "image" | "attachment"; alt?: string } & Target));

const SPACE = String.raw`[ \t\r\n]`;
const PUNCTUATION = "[!-/:-@[-`{-~]";
const ATTRIBUTE = String.raw`[a-z_:][\w.:-]*(?:${SPACE}*=${SPACE}*(?:[^ \t\r\n"'=<>\x60]+|'[^']*'|"[^"]*"))?`;
export const TAG = String.raw`<[a-z][a-z\d-]*(?:${SPACE}+${ATTRIBUTE})*${SPACE}*/?>|</[a-z][a-z\d-]*${SPACE}*>`;
const WHOLE_TAG = new RegExp(TAG, "iy");
const AUTOLINK = /<(?:[a-z][a-z\d+.-]{1,31}:[!-;=?-~\x80-\uFFFF]*|[\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d][a-z\d.-]*)>/iy;
const OTHER_HTML = [
  { opener: /<!(?=--)/y, closer: "-->" },
  { opener: /<\?/y, closer: "?>" },
  { opener: /<!\[CDATA\[/y, closer: "]]>" },
  { opener: /<![a-z]/iy, closer: ">" },
];

/** GitHub's limit, which also bounds how often an unclosed address is read. */
const MOST_PARENTHESES = 32;
const addressCharacter = (depth: number): string =>
  String.raw`(?:[^ \t\r\n()\\]|\\[()\\]|\\(?![()\\])${depth > 0 ? String.raw`|\(${addressCharacter(depth - 1)}*\)` : ""})`;
const ADDRESS = String.raw`<(?<bracketed>(?:[^<>\r\n\\]|\\[^\r\n])*)>|(?!<)(?<bare>${addressCharacter(MOST_PARENTHESES)}+)`;
const TITLE = String.raw`(?<title>"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|\((?:[^()\\]|\\[^])*\))`;
const LABEL = String.raw`\[(?<label>(?:[^[\]\\]|\\[^]){0,999})\]`;
const RESOURCE = new RegExp(String.raw`\(${SPACE}*(?:(?:${ADDRESS})(?:${SPACE}+${TITLE})?${SPACE}*)?\)`, "y");
const DEFINITION = new RegExp(
  String.raw`(?<lead>${SPACE}*)${LABEL}:${SPACE}*(?:${ADDRESS})(?:${SPACE}+${TITLE})?[ \t]*(?![^\r\n])`,
  "y",
);
const REFERENCE = new RegExp(LABEL, "y");
const ESCAPE_OR_ENTITY = new RegExp(String.raw`\\(${PUNCTUATION})|&#?\w+;`, "g");
const ATTACHMENT = String.raw`(?<![^\r\n])[ \t]*<?(https?://[\w.:-]+/user-attachments/assets/[\w.?=&%/-]+)>?[ \t]*(?![^\r\n])`;
const TOKEN = new RegExp(String.raw`${ATTACHMENT}|\\${PUNCTUATION}|\x60+|!?\[|[\]<]`, "g");

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const normalised = (label: string) =>
  label
    .replace(/[ \t\r\n]+/g, " ")
    .replace(/^ | $/g, "")
    .toLowerCase()
    .toUpperCase();

function targetOf({ groups: { bracketed, bare, title = "" } = {} }: RegExpExecArray): Target {
  const decoded = (written: string, escaped?: string) => escaped ?? decodeHTMLStrict(written);
  return { url: (bracketed ?? bare ?? "").replace(ESCAPE_OR_ENTITY, decoded), title: title.slice(1, -1) };
}

export function definitionAt(text: string, at: number): Definition | null {
  const match = matchAt(DEFINITION, text, at);
  const { lead = "", label = "" } = match?.groups ?? {};
  if (match === null || normalised(label) === "") return null;
  return { ...targetOf(match), label: normalised(label), start: at + lead.length, end: at + match[0].length };
}

/** Where the brackets from `open` to `close` lead, and where that link ends. */
function linkAt(text: string, open: number, close: number, defined: Map<string, Target>) {
  const resource = matchAt(RESOURCE, text, close);
  if (resource) return { ...targetOf(resource), end: close + resource[0].length };
  const after = matchAt(REFERENCE, text, close);
  const own = matchAt(REFERENCE, text, open);
  const label = after?.[1] || (own?.[0].length === close - open ? own[1]! : "");
  const target = defined.get(normalised(label));
  return target && { ...target, end: close + (after?.[0].length ?? 0) };
}

/** In the order in which they stand. `defined` holds the definitions by label. */
export function inlinesOf(text: string, defined: Map<string, Target>): Inline[] {
  const inlines: Inline[] = [];
  const brackets: { start: number; isImage: boolean; inlinesBefore: number }[] = [];
  let lastLink = -1;
  // Knowing where the last closer is spares each unclosed opener a search to the end.
  const lastTicks = new Map([...text.matchAll(/`+/g)].map((run) => [run[0].length, run.index]));
  const closable = OTHER_HTML.map((kind) => ({ ...kind, last: text.lastIndexOf(kind.closer) }));

  function codeEnd(from: number, length: number): number | undefined {
    if ((lastTicks.get(length) ?? -1) < from) return undefined;
    const ticks = /`+/g;
    let run = matchAt(ticks, text, from)!;
    while (run[0].length !== length) run = ticks.exec(text)!;
    return run.index + length;
  }

  function htmlEnd(start: number): number | undefined {
    for (const { opener, closer, last } of closable) {
      if (matchAt(opener, text, start) && last >= opener.lastIndex)
        return text.indexOf(closer, opener.lastIndex) + closer.length;
    }
    return matchAt(WHOLE_TAG, text, start) ? WHOLE_TAG.lastIndex : undefined;
  }

  function closeBracket(at: number): Inline | undefined {
    const opener = brackets.pop();
    // A link cannot hold another.
    if (!opener || (!opener.isImage && opener.start < lastLink)) return undefined;
    const { start, isImage, inlinesBefore } = opener;
    const open = start + Number(isImage);
    const link = linkAt(text, open, at + 1, defined);
    if (!link) return undefined;
    if (isImage) inlines.length = inlinesBefore;
    else lastLink = start;
    const alt = isImage ? text.slice(open + 1, at) : undefined;
    return { ...link, type: isImage ? "image" : "link", alt, start: isImage || at === open + 1 ? start : at };
  }

  for (let at = 0, match; (match = matchAt(TOKEN, text, at));) {
    const { 0: token, 1: url, index: start } = match;
    const upTo = (type: "inlineCode" | "html", end?: number) => (end === undefined ? undefined : { type, start, end });
    let found: Inline | undefined;
    at = start + token.length;
    if (url) found = { type: "attachment", url, title: "", start, end: at };
    else if (token === "]") found = closeBracket(start);
    else if (token === "<" && matchAt(AUTOLINK, text, start)) at = AUTOLINK.lastIndex;
    else if (token === "<") found = upTo("html", htmlEnd(start));
    else if (token.startsWith("`")) found = upTo("inlineCode", codeEnd(at, token.length));
    else if (!token.startsWith("\\")) brackets.push({ start, isImage: token === "![", inlinesBefore: inlines.length });
    if (found) inlines.push(found);
    at = found?.end ?? at;
  }
  return inlines;
}
