import { decodeHTML } from "entities";
import { blocksOf } from "./blocks.js";
import { inlinesOf, type Inline, type Range } from "./inlines.js";

export interface Span {
  type: "code" | "inlineCode" | "html" | "text";
  text: string;
}

/** Is told each kind of text that is left out, in words for the person who wrote it. */
export type OnHidden = (kind: string) => void;

/** `text` is without the markers of the quotes and lists around it. */
type Part = (Inline | (Range & { type: "fenced" | "indented" }) | (Range & { type: "definition"; label: string })) & {
  text: string;
};

/** In the order in which they stand. */
export function partsOf(markdown: string): Part[] {
  const { blocks, definitions } = blocksOf(markdown);
  const defined = new Map(definitions.toReversed().map((definition) => [definition.label, definition]));
  const parts = blocks.flatMap(({ type, start, text }): Part[] => {
    if (type !== "prose") return [{ type, start, end: start + text.length, text }];
    return inlinesOf(text, defined).map((inline) => ({
      ...inline,
      text: text.slice(inline.start, inline.end),
      start: start + inline.start,
      end: start + inline.end,
    }));
  });
  const unshown = definitions.map((definition): Part => ({ ...definition, type: "definition", text: "" }));
  return [...parts, ...unshown].sort((a, b) => a.start - b.start);
}

/** Splits Markdown into its code, its HTML and the text between. `rendered` leaves out what a page does not show. */
export function spansOf(markdown: string, rendered: boolean, onHidden: OnHidden): Span[] {
  const parts = partsOf(markdown);
  const shownAs = rendered ? renderer(parts, onHidden) : () => null;
  const spans: Span[] = [];
  let done = 0;
  for (const part of parts) {
    const { type, start, end } = part;
    const isCode = type === "fenced" || type === "indented";
    const written = markdown.slice(start, end);
    spans.push(
      { type: "text", text: markdown.slice(done, start) },
      {
        type: isCode ? "code" : type === "inlineCode" || type === "html" ? type : "text",
        text: shownAs(part, written) ?? written,
      },
    );
    done = end;
  }
  return [...spans, { type: "text", text: markdown.slice(done) }];
}

const COMMENT = /<!--(?:-?>|.*?(?:-->|$))/;
const TAG = /<(\/?[a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?/;
const DECLARATION = /<[!?/][^>]*>?/;
const MARKUP = new RegExp(`(${COMMENT.source})|${TAG.source}|${DECLARATION.source}`, "gis");
const ATTRIBUTE = /([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/g;

/** GitHub writes these itself when an image is pasted, or they only lay out the page. Losing them is no news. */
const STOCK_ALT = /^(?:image)?$/i;
const STOCK_ATTRIBUTE = /^(?:(?:width|height|align|src)\s*=|open$|alt="(?:image)?"$)/i;

function withoutAttributes(html: string, onHidden: OnHidden): string {
  return html.replace(MARKUP, (markup, comment?: string, tag?: string) => {
    if (comment) return comment;
    const attributes = markup.slice(`<${tag}`.length).match(ATTRIBUTE) ?? [];
    if (!tag || !attributes.every((each) => STOCK_ATTRIBUTE.test(each))) onHidden("text inside HTML tags");
    return tag ? `<${tag}>` : "";
  });
}

/**
 * What stands for each part in turn, or null to keep it. A link keeps its text and address, and an image its address.
 * A definition's address moves to its first use.
 */
function renderer(parts: Part[], onHidden: OnHidden): (part: Part, written: string) => string | null {
  const used = new Set(parts.map((part) => (part.type === "link" || part.type === "image") && part.label));
  const given = new Set<string | undefined>();
  return (part, written) => {
    switch (part.type) {
      case "definition":
        if (!used.delete(part.label)) onHidden("unused link definitions");
        return "";
      case "image":
      case "link": {
        const isEmpty = written.startsWith("[");
        const address = given.has(part.label) ? "" : part.url;
        const isSpaced = /\s/.test(address);
        if (part.label) given.add(part.label);
        if (!STOCK_ALT.test(part.alt ?? "")) onHidden("the alt text of images");
        if (part.title !== "") onHidden("link titles");
        if (isEmpty || isSpaced) onHidden("links with no text, or with a space in the address");
        return isEmpty ? "" : `${part.type === "image" ? "![" : ""}](${isSpaced ? "" : address})`;
      }
      case "html":
        return withoutAttributes(part.text, onHidden);
      case "fenced": {
        const [whole = "", opening = "", more = ""] = /^([`~]+[ \t]*[^ \t\r\n]*)([^\r\n]*)/.exec(written) ?? [];
        if (more.trim() === "") return null;
        onHidden("words after the language of a code block");
        return opening + written.slice(whole.length);
      }
      default:
        return null;
    }
  };
}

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
  if (!/!\[|<(img|video)|\/user-attachments\//i.test(markdown)) return [];
  let inComment = false;
  return partsOf(markdown.replace(/^\uFEFF+/, "")).flatMap((part) => {
    if (part.type === "html") {
      return [...`${inComment ? "<!-- " : ""}${part.text}`.matchAll(MARKUP)].flatMap(([markup, comment, tag = ""]) => {
        inComment = comment?.endsWith("-->") === false;
        return /^(img|video)$/i.test(tag) ? sourceOf(markup) : [];
      });
    }
    return !inComment && (part.type === "image" || part.type === "attachment") ? [part.url] : [];
  });
}
