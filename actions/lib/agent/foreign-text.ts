import { stripVTControlCharacters } from "node:util";
import { decodeHTML } from "entities";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { clip } from "../run/clip.js";
import { dropInvisible, revealInvisible } from "./invisible.js";

/** A string is Markdown, and loses what its reader would not see. `exact` is code, and loses nothing. */
export type Passage = string | { exact: string };

interface Span {
  type: "code" | "inlineCode" | "html" | "text";
  text: string;
}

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
  return block.replace(/[^\r\n]*/, (line) => visibleProse(line).replace(WRITTEN_COMMENT, " "));
}

function spansOf(markdown: string): Span[] {
  const spans: Span[] = [];
  const pending: Nodes[] = [fromMarkdown(markdown)];
  let done = 0;
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("children" in node) pending.push(...node.children.toReversed());
    if (node.type !== "code" && node.type !== "inlineCode" && node.type !== "html") continue;
    const { start, end } = node.position!;
    spans.push({ type: "text", text: markdown.slice(done, start.offset) });
    const text = markdown.slice(start.offset, end.offset);
    spans.push({ type: node.type, text: node.type === "code" && node.lang ? withPlainInfoString(text) : text });
    done = end.offset!;
  }
  return [...spans, { type: "text", text: markdown.slice(done) }];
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

export function visibleMarkdown(markdown: string): string {
  if (!/<!|&/.test(markdown) && dropInvisible(markdown) === markdown) return markdown;
  const code: string[] = [];
  const held = withoutHtmlComments(spansOf(markdown.replace(/^\uFEFF+/, ""))).map(({ type, text }) => {
    if (type === "html" || type === "text") return visibleProse(text);
    code.push(revealInvisible(text));
    return `${type === "code" ? "\x01" : "\x02"}${code.length - 1}\x03`;
  });
  return held
    .join("")
    .replace(WRITTEN_COMMENT, (comment, closer) =>
      closer ? ` ${comment.match(HELD_BLOCK)?.join("\n") ?? ""}` : comment,
    )
    .replace(HELD_CODE, (_held, index) => code[Number(index)]!);
}

/**
 * The one way that text which Harness did not write gets into an opening message: a titled section, in a fence that
 * the text cannot close. Each passage is read alone, so that none can hide the next. With no text, there is no section.
 */
export function quote(title: string, passages: readonly Passage[], maxLength = Infinity): string {
  const visible = passages.map((passage) =>
    typeof passage === "string" ? visibleMarkdown(passage) : revealInvisible(passage.exact),
  );
  const text = clip(visible.filter((passage) => passage.trim() !== "").join("\n"), maxLength);
  if (text === "") return "";
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `## ${title}\n${fence}\n${text}\n${fence}`;
}
