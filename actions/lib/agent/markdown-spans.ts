import { decodeHTML } from "entities";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

export interface Span {
  type: "code" | "inlineCode" | "html" | "text";
  text: string;
}

/** A span that replaces the source from `start` to `end`. */
type Replacement = Span & { start: number; end: number };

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

/** Whether the text would take too long to parse. */
export function isTangled(markdown: string): boolean {
  return TOO_DEEP.test(markdown) || LIMITS.some(({ shape, most }) => (markdown.match(shape)?.length ?? 0) > most);
}

/** Splits Markdown into its code, its HTML and the text between. `rendered` leaves out what a page does not show. */
export function spansOf(markdown: string, { rendered }: { rendered: boolean }): Span[] {
  const nodes = nodesOf(markdown);
  const replacements = rendered ? asRendered(nodes, markdown) : nodes.flatMap((node) => asWritten(node, markdown));
  const spans: Span[] = [];
  let done = 0;
  for (const { type, text, start, end } of replacements.sort((a, b) => a.start - b.start)) {
    spans.push({ type: "text", text: markdown.slice(done, start) }, { type, text });
    done = end;
  }
  return [...spans, { type: "text", text: markdown.slice(done) }];
}

const ATTRIBUTE = /([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/g;
/** GitHub shows an attachment whose address stands alone on a line. */
const BARE_ATTACHMENT = /^https?:\/\/[^\s/]+\/user-attachments\/assets\/\S+$/gm;
const SMALLEST_SEEN_PIXELS = 10;

function sourceOf(tag: string): string[] {
  const attributes = [...tag.matchAll(ATTRIBUTE)];
  const valueOf = (name: string) =>
    attributes
      .find((each) => each[1]!.toLowerCase() === name)
      ?.slice(2)
      .join("") ?? "";
  const isTiny = ["width", "height"].some((side) => parseFloat(valueOf(side)) < SMALLEST_SEEN_PIXELS);
  return isTiny ? [] : [decodeHTML(valueOf("src")).trim()];
}

/** The addresses of the images and videos that the rendered page shows, in order. */
export function imageAddresses(markdown: string): string[] {
  if (!/!\[|<(img|video)|\/user-attachments\//i.test(markdown) || isTangled(markdown)) return [];
  const nodes = nodesOf(markdown.replace(/^\uFEFF+/, ""));
  const definitions = nodes.filter((node) => node.type === "definition");
  let inComment = false;
  return nodes.flatMap((node) => {
    if (node.type === "html") {
      return [...`${inComment ? "<!-- " : ""}${node.value}`.matchAll(MARKUP)].flatMap(([markup, comment, tag = ""]) => {
        inComment = comment?.endsWith("-->") === false;
        return /^(img|video)$/i.test(tag) ? sourceOf(markup) : [];
      });
    }
    if (inComment) return [];
    if (node.type === "image") return [node.url];
    if (node.type === "imageReference")
      return definitions.find((each) => each.identifier === node.identifier)?.url ?? [];
    return node.type === "text" ? (node.value.match(BARE_ATTACHMENT) ?? []) : [];
  });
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

function rangeOf({ position }: Nodes): { start: number; end: number } {
  return { start: position!.start.offset!, end: position!.end.offset! };
}

function asWritten(node: Nodes, markdown: string): Replacement[] {
  if (node.type !== "code" && node.type !== "inlineCode" && node.type !== "html") return [];
  const { start, end } = rangeOf(node);
  return [{ type: node.type, text: markdown.slice(start, end), start, end }];
}

function withoutAttributes(html: string): string {
  return html.replace(MARKUP, (_markup, comment?: string, tag?: string) => comment ?? (tag ? `<${tag}>` : ""));
}

/** A link keeps its text and address, and an image its address. A definition's address moves to its first use. */
function asRendered(nodes: Nodes[], markdown: string): Replacement[] {
  const definitions = nodes.filter((node) => node.type === "definition").toReversed();
  const unused = new Map(definitions.map(({ identifier, url }) => [identifier, url]));

  function addressOf(node: { url: string } | { identifier: string }): string {
    const url = "url" in node ? node.url : (unused.get(node.identifier) ?? "");
    if ("identifier" in node) unused.delete(node.identifier);
    return /\s/.test(url) ? "" : url;
  }

  return nodes.flatMap((node): Replacement[] => {
    const range = rangeOf(node);
    const shownAs = (text: string, start = range.start): Replacement[] => [{ ...range, type: "text", text, start }];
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
        return markdown[range.start] === "<" ? [] : shownAs(`](${addressOf(node)})`, rangeOf(last).end);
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
