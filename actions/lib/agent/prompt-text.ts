import { decodeHTML } from "entities";
import { plainOutput, withoutTerminalControl } from "../base/terminal.js";
import { clip } from "../base/text.js";
import { spansOf, type OnHidden, type Span } from "./markdown/spans.js";

/**
 * Text on its way to a model. A plain string is Markdown, and loses its comments and invisible characters. `rendered`
 * is Markdown that a person approved by reading it as a page, such as an issue: it also loses alt text, titles, link
 * definitions and attributes. `exact` is code, and loses nothing. `output` is what a command printed, and loses
 * its terminal control.
 */
export type Passage = string | { rendered: string } | { exact: string } | { output: string };

/** All text that Harness did not write passes through here on its way to a model. */
export function promptText(passage: Passage): string {
  return cleaned(passage, () => {});
}

/** The kinds of text that `promptText` leaves out of the passages. */
export function hiddenIn(passages: readonly Passage[]): string[] {
  const kinds = new Set<string>();
  for (const passage of passages) cleaned(passage, (kind) => kinds.add(kind));
  return [...kinds];
}

function cleaned(passage: Passage, onHidden: OnHidden): string {
  if (typeof passage === "string") return visibleMarkdown(passage, false, onHidden);
  if ("output" in passage) return revealInvisible(plainOutput(passage.output));
  return "exact" in passage ? revealInvisible(passage.exact) : visibleMarkdown(passage.rendered, true, onHidden);
}

/**
 * A titled section for an opening message, with the text in a fence that it cannot close. Each passage is cleaned
 * separately, so that an open comment in one cannot hide the next. Returns "" when there is no text.
 */
export function quote(title: string, passages: readonly Passage[], maxLength = Infinity): string {
  const visible = passages.map(promptText);
  const text = clip(visible.filter((passage) => passage.trim() !== "").join("\n"), maxLength);
  if (text === "") return "";
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `## ${title}\n${fence}\n${text}\n${fence}`;
}

const PICTURE = String.raw`\p{Extended_Pictographic}`;
const JOINING_LETTER = String.raw`(?=[\p{L}\p{M}])[\u0600-\u0DFF]`;

/** Invisible characters that have a visible effect: in emoji, in Arabic and Indic spelling, and as white space. */
const HAS_VISIBLE_EFFECT = [
  String.raw`(?<=${PICTURE})\uFE0F`,
  String.raw`(?<=[\d#*])\uFE0F\u20E3`,
  String.raw`(?<=${PICTURE}[\uFE0F\p{Emoji_Modifier}]?)\u200D${PICTURE}`,
  String.raw`(?<=${JOINING_LETTER})[\u200C\u200D]${JOINING_LETTER}`,
  String.raw`[\t\n\r]`,
].join("|");

const INVISIBLE_RUN = new RegExp(
  String.raw`(?:(?=[\p{Default_Ignorable_Code_Point}\p{Cc}])(?!${HAS_VISIBLE_EFFECT}).)+`,
  "gsu",
);

/** A longer run is only counted, since it could spell out a message even when written as code points. */
const LONGEST_SPELLED_RUN = 3;

function dropInvisible(text: string): string {
  return text.replace(INVISIBLE_RUN, "");
}

function revealInvisible(text: string): string {
  return text.replace(INVISIBLE_RUN, (run) => {
    const codes = [...run].map((char) => char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0"));
    if (codes.length > LONGEST_SPELLED_RUN) return `<${codes.length} invisible characters>`;
    return codes.map((code) => `<U+${code}>`).join("");
  });
}

/** A pattern for the character, written as itself or as any HTML entity. */
function anySpelling(char: string, entity: string): string {
  const code = char.charCodeAt(0);
  return `(?:${char}|&(?:amp;)*(?:${entity}|#0*${code}|#x0*${code.toString(16)});?)`;
}

const DASHES = `${anySpelling("-", "hyphen")}{2}`;
const OPENER = anySpelling("<", "lt") + anySpelling("!", "excl") + DASHES;
const WRITTEN_COMMENT = new RegExp(`${OPENER}.*?(${DASHES}${anySpelling(">", "gt")}|$)`, "gis");
const HTML_COMMENT = /<!--(?:-?>|.*?-->)|(<!--.*)/gs;

// While prose is cleaned, these placeholders stand in for code: \x01 for a block, \x02 for inline code. The text cannot
// forge one, since its control characters have been removed by then.
/* eslint-disable no-control-regex */
const HELD_CODE = /[\x01\x02](\d+)\x03/g;
const HELD_BLOCK = /\x01\d+\x03/g;
/* eslint-enable no-control-regex */

/** A reader does not see the text after an opening fence, so it is cleaned as prose and not kept as code. */
function withPlainInfoString(block: string, onHidden: OnHidden): string {
  return block.replace(/^(?:```|~~~)[^\r\n]*/, (line) => visibleProse(line, onHidden).replace(WRITTEN_COMMENT, " "));
}

/** As in a browser, a comment that raw HTML leaves open hides everything until raw HTML closes it. */
function withoutHtmlComments(spans: Span[], onHidden: OnHidden): Span[] {
  let open = false;
  const visible = spans.flatMap((span) => {
    if (span.type !== "html") return open ? [] : [span];
    const html = open ? `<!-- ${span.text}` : span.text;
    const text = html.replace(HTML_COMMENT, (_comment, unclosed?: string) => {
      open = unclosed !== undefined;
      if (!open) onHidden("HTML comments");
      return "";
    });
    return [{ ...span, text }];
  });
  if (open) onHidden("everything after a `<!--` that is never closed");
  return visible;
}

function visibleProse(text: string, onHidden: OnHidden): string {
  const unlessInvisible = (entity: string) => (dropInvisible(decodeHTML(entity)) === "" ? "" : entity);
  const plain = withoutTerminalControl(text);
  const visible = dropInvisible(plain).replace(/&#?\w+;/g, unlessInvisible);
  if (visible !== plain) onHidden("invisible characters");
  return visible;
}

function visibleMarkdown(written: string, rendered: boolean, onHidden: OnHidden): string {
  const mayHide = rendered ? /[<&[]|```|~~~/ : /<!|&/;
  if (!mayHide.test(written) && dropInvisible(withoutTerminalControl(written)) === written) return written;
  const spans = spansOf(written.replace(/^\uFEFF+/, ""), rendered, onHidden);
  const code: string[] = [];
  const held = withoutHtmlComments(spans, onHidden).map(({ type, text }) => {
    if (type === "html" || type === "text") return visibleProse(text, onHidden);
    code.push(revealInvisible(withoutTerminalControl(type === "code" ? withPlainInfoString(text, onHidden) : text)));
    return `${type === "code" ? "\x01" : "\x02"}${code.length - 1}\x03`;
  });
  return held
    .join("")
    .replace(WRITTEN_COMMENT, (comment, closer) => {
      if (!closer) return comment;
      onHidden("HTML comments");
      return ` ${comment.match(HELD_BLOCK)?.join("\n") ?? ""}`;
    })
    .replace(HELD_CODE, (_held, index) => code[Number(index)]!);
}
