import { stripVTControlCharacters } from "node:util";
import { decodeHTML } from "entities";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { clip } from "../base/text.js";

const PICTURE = String.raw`\p{Extended_Pictographic}`;
const JOINING_LETTER = String.raw`(?=[\p{L}\p{M}])[\u0600-\u0DFF]`;

/** Where a reader does see the effect: in emoji, and in the spelling of Arabic and Indic scripts. */
const SEEN = [
  String.raw`(?<=${PICTURE})\uFE0F`,
  String.raw`(?<=[\d#*])\uFE0F\u20E3`,
  String.raw`(?<=${PICTURE}[\uFE0F\p{Emoji_Modifier}]?)\u200D${PICTURE}`,
  String.raw`(?<=${JOINING_LETTER})[\u200C\u200D]${JOINING_LETTER}`,
  String.raw`[\t\n\r]`,
].join("|");

const INVISIBLE_RUN = new RegExp(String.raw`(?:(?=[\p{Default_Ignorable_Code_Point}\p{Cc}])(?!${SEEN}).)+`, "gsu");

/** A longer run could spell out a message, even as code points. */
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

interface Span {
  type: "code" | "inlineCode" | "html" | "text";
  text: string;
}

/** A span that takes the place of the source from `start` to `end`. */
type Stretch = Span & { start: number; end: number };

// Emphasis hides nothing, and is slow to parse.
const PARSING = { extensions: [{ disable: { null: ["attention"] } }] };

// The parser takes quadratic time on each of these shapes.
const TOO_DEEP = /^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])[ \t])){200}/m;
const UNCLOSED = /<(?:!--(?![^<\r\n]*-->)|\?(?![^<\r\n]*\?>)|!\[(?![^<\r\n]*\]\]>)|![a-z](?![^<\r\n]*>))/gi;
const LIST_ITEM = /^[ \t>]*(?:[-+*]|\d{1,9}[.)])(?!\S)/gm;
const LIMITS = [
  { shape: UNCLOSED, most: 200 },
  { shape: LIST_ITEM, most: 5_000 },
  { shape: /]/g, most: 5_000 },
];

const COMMENT = /<!--(?:-?>|.*?(?:-->|$))/;
const TAG = /<(\/?[a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?/;
const DECLARATION = /<[!?/][^>]*>?/;
const MARKUP = new RegExp(`(${COMMENT.source})|${TAG.source}|${DECLARATION.source}`, "gis");

function isTangled(markdown: string): boolean {
  return TOO_DEEP.test(markdown) || LIMITS.some(({ shape, most }) => (markdown.match(shape)?.length ?? 0) > most);
}

function nodesOf(markdown: string): Nodes[] {
  const nodes: Nodes[] = [];
  const pending: Nodes[] = [fromMarkdown(markdown, PARSING)];
  for (let node = pending.pop(); node; node = pending.pop()) {
    nodes.push(node);
    if ("children" in node) pending.push(...node.children.toReversed());
  }
  return nodes;
}

function placeOf({ position }: Nodes): { start: number; end: number } {
  return { start: position!.start.offset!, end: position!.end.offset! };
}

function asWritten(node: Nodes, markdown: string): Stretch[] {
  if (node.type !== "code" && node.type !== "inlineCode" && node.type !== "html") return [];
  const { start, end } = placeOf(node);
  return [{ type: node.type, text: markdown.slice(start, end), start, end }];
}

function withoutAttributes(html: string): string {
  return html.replace(MARKUP, (_markup, comment?: string, tag?: string) => comment ?? (tag ? `<${tag}>` : ""));
}

/** A link keeps its text and address, and an image its address. A definition's address moves to its first use. */
function asRendered(nodes: Nodes[], markdown: string): Stretch[] {
  const definitions = nodes.filter((node) => node.type === "definition").toReversed();
  const unused = new Map(definitions.map(({ identifier, url }) => [identifier, url]));

  function addressOf(node: { url: string } | { identifier: string }): string {
    const url = "url" in node ? node.url : (unused.get(node.identifier) ?? "");
    if ("identifier" in node) unused.delete(node.identifier);
    return /\s/.test(url) ? "" : url;
  }

  return nodes.flatMap((node): Stretch[] => {
    const place = placeOf(node);
    const shownAs = (text: string, start = place.start): Stretch[] => [{ ...place, type: "text", text, start }];
    switch (node.type) {
      case "definition":
        return shownAs("");
      case "image":
      case "imageReference":
        return shownAs(`![](${addressOf(node)})`);
      case "link":
      case "linkReference": {
        const last = node.children.at(-1);
        if (!last) return shownAs("");
        return markdown[place.start] === "<" ? [] : shownAs(`](${addressOf(node)})`, placeOf(last).end);
      }
      default:
        return asWritten(node, markdown).map((span) => {
          if (node.type === "html") return { ...span, text: withoutAttributes(span.text) };
          if (node.type !== "code" || !node.meta) return span;
          return { ...span, text: span.text.replace(/^([`~]+[ \t]*[^ \t]+)[^\r\n]*/, "$1") };
        });
    }
  });
}

/** Splits Markdown into its code, its HTML and the text between. `rendered` leaves out what a page does not show. */
function spansOf(markdown: string, { rendered }: { rendered: boolean }): Span[] {
  const nodes = nodesOf(markdown);
  const stretches = rendered ? asRendered(nodes, markdown) : nodes.flatMap((node) => asWritten(node, markdown));
  const spans: Span[] = [];
  let done = 0;
  for (const { type, text, start, end } of stretches.sort((a, b) => a.start - b.start)) {
    spans.push({ type: "text", text: markdown.slice(done, start) }, { type, text });
    done = end;
  }
  return [...spans, { type: "text", text: markdown.slice(done) }];
}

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
