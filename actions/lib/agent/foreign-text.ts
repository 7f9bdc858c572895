import { stripVTControlCharacters } from "node:util";
import { decodeHTML } from "entities";
import { clip } from "../base/text.js";
import { dropInvisible, revealInvisible } from "./invisible.js";
import { isTangled, spansOf, type Span } from "./markdown-spans.js";

/**
 * A string is Markdown, and loses its comments and invisible characters. `rendered` is Markdown that a person approved
 * as a page, such as an issue: it also loses alt text, titles, definitions and attributes. `exact` is code or a
 * command's output, and loses nothing.
 */
export type Passage = string | { rendered: string } | { exact: string };

const TANGLED =
  "[This text is left out: its Markdown is too tangled to tell what a reader sees. Say so in your answer.]";

function anySpelling(char: string, entity: string): string {
  const code = char.charCodeAt(0);
  return `(?:${char}|&(?:amp;)*(?:${entity}|#0*${code}|#x0*${code.toString(16)});?)`;
}

const DASHES = `${anySpelling("-", "hyphen")}{2}`;
const OPENER = anySpelling("<", "lt") + anySpelling("!", "excl") + DASHES;
const WRITTEN_COMMENT = new RegExp(`${OPENER}.*?(${DASHES}${anySpelling(">", "gt")}|$)`, "gis");
const HTML_COMMENT = /<!--(?:-?>|.*?-->)|(<!--.*)/gs;

// Invisible characters are gone from the text by the time these stand in for its code.
/* eslint-disable no-control-regex */
const HELD_CODE = /[\x01\x02](\d+)\x03/g;
const HELD_BLOCK = /\x01\d+\x03/g;
/* eslint-enable no-control-regex */

/** What follows the opening fence is not shown to a reader, so it is not kept as code is. */
function withPlainInfoString(block: string): string {
  return block.replace(/^(?:```|~~~)[^\r\n]*/, (line) => visibleProse(line).replace(WRITTEN_COMMENT, " "));
}

/** As in a browser, a comment that raw HTML leaves open hides everything until raw HTML closes it. */
function withoutHtmlComments(spans: Span[]): Span[] {
  let open = false;
  return spans.flatMap((span) => {
    if (span.type !== "html") return open ? [] : [span];
    const html = open ? `<!-- ${span.text}` : span.text;
    const text = html.replace(HTML_COMMENT, (_comment, unclosed?: string) => {
      open = unclosed !== undefined;
      return "";
    });
    return [{ ...span, text }];
  });
}

function visibleProse(text: string): string {
  const unlessInvisible = (entity: string) => (dropInvisible(decodeHTML(entity)) === "" ? "" : entity);
  return dropInvisible(stripVTControlCharacters(text)).replace(/&#?\w+;/g, unlessInvisible);
}

function visibleMarkdown(written: string, { rendered }: { rendered: boolean }): string {
  const mayHide = rendered ? /[<&[]|```|~~~/ : /<!|&/;
  if (!mayHide.test(written) && dropInvisible(written) === written) return written;
  const markdown = written.replace(/^\uFEFF+/, "");
  if (isTangled(markdown)) return TANGLED;
  const code: string[] = [];
  const held = withoutHtmlComments(spansOf(markdown, { rendered })).map(({ type, text }) => {
    if (type === "html" || type === "text") return visibleProse(text);
    code.push(revealInvisible(type === "code" ? withPlainInfoString(text) : text));
    return `${type === "code" ? "\x01" : "\x02"}${code.length - 1}\x03`;
  });
  return held
    .join("")
    .replace(WRITTEN_COMMENT, (comment, closer) =>
      closer ? ` ${comment.match(HELD_BLOCK)?.join("\n") ?? ""}` : comment,
    )
    .replace(HELD_CODE, (_held, index) => code[Number(index)]!);
}

/** All text that Harness did not write passes through here on its way to a model. */
export function promptText(passage: Passage): string {
  if (typeof passage === "string") return visibleMarkdown(passage, { rendered: false });
  return "exact" in passage ? revealInvisible(passage.exact) : visibleMarkdown(passage.rendered, { rendered: true });
}

/**
 * Foreign text in an opening message: a titled section, in a fence that the text cannot close. Each passage is read
 * alone, so that none can hide the next. With no text, there is no section.
 */
export function quote(title: string, passages: readonly Passage[], maxLength = Infinity): string {
  const visible = passages.map(promptText);
  const text = clip(visible.filter((passage) => passage.trim() !== "").join("\n"), maxLength);
  if (text === "") return "";
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `## ${title}\n${fence}\n${text}\n${fence}`;
}
