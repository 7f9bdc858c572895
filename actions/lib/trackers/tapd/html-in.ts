// TAPD's rich text as Markdown. It holds what a reader of the page sees, and nothing else.
import type { Element, ElementContent, Root, RootContent } from "hast";
import { fromParse5 } from "hast-util-from-parse5";
import { toMdast, type Handle } from "hast-util-to-mdast";
import type { Nodes, PhrasingContent } from "mdast";
import { defaultTreeAdapter, parseFragment } from "parse5";
import { Failure } from "../../base/failure.js";
import { markdownOf } from "../external/markdown.js";
import { tableOf } from "../external/table.js";
import { imageAddress, type Place } from "./images.js";

const LONGEST_HTML = 8_000_000;
const DEEPEST = 120;
const MOST_ELEMENTS = 30_000;
const MOST_CELLS = 100_000;

const UNSEEN_TAGS = /^(script|style|template|noscript|base|iframe|object|canvas|rp|datalist)$/;
const UNSEEN_STYLE =
  /(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|color:transparent|(?:opacity|font-size):[0.]+[a-z%]*)(?:!important)?(?:;|$)/;
const STRUCK_STYLE = /(?:^|;)text-decoration(?:-line)?:[^;]*line-through/;

const tooMuch = (what: string) => new Failure("config", `Its text ${what} for Harness to read. Simplify it in TAPD.`);

/** The limits hold while it parses, because the time to parse grows with the square of the depth. */
function parse(html: string): Root {
  if (html.length > LONGEST_HTML) throw tooMuch("is too long");
  let [depth, elements] = [0, 0];
  const treeAdapter: typeof defaultTreeAdapter = {
    ...defaultTreeAdapter,
    onItemPush() {
      if (++depth > DEEPEST) throw tooMuch("is nested too deeply");
    },
    onItemPop: () => void depth--,
    createElement(...parts) {
      if (++elements > MOST_ELEMENTS) throw tooMuch("has too many parts");
      return defaultTreeAdapter.createElement(...parts);
    },
  };
  return fromParse5(parseFragment(html, { treeAdapter })) as Root;
}

const rulesOf = ({ properties: { style } }: Element) =>
  String(style ?? "")
    .replace(/\/\*[^]*?(\*\/|$)|\s/g, "")
    .toLowerCase();

const isUnseen = (node: Element) =>
  UNSEEN_TAGS.test(node.tagName) || (node.properties.hidden ?? false) !== false || UNSEEN_STYLE.test(rulesOf(node));

function linkTarget(href: unknown, site: string): string | null {
  if (typeof href !== "string" || /^(#|$)/.test(href) || !URL.canParse(href, site)) return null;
  const { protocol, href: absolute } = new URL(href, site);
  return /^(https?|mailto):$/.test(protocol) ? absolute : null;
}

const MARKS = /^(b|strong|i|em|u|mark|h\d)$/;
const STRIKES = /^(s|del|strike)$/;
const CODE = /^(pre|code|kbd|samp|tt|var)$/;
const BLOCKS = /^(p|div|[uod]l|li|d[td]|pre|hr|table|caption|t(head|body|foot|[rdh])|blockquote|h\d)$/;

const holdsBlock = (node: ElementContent): boolean =>
  node.type === "element" && (BLOCKS.test(node.tagName) || node.children.some(holdsBlock));

/** Markdown strikes out words and not blocks, so the mark goes inside each block. In code it can only be text. */
function struckOut(nodes: ElementContent[], inCode: boolean): ElementContent[] {
  const tildes = { type: "text", value: "~~" } as const;
  if (inCode) return nodes.length > 0 ? [tildes, ...nodes, tildes] : [];
  const struck: ElementContent[] = [];
  let mark: Element | undefined;
  for (const node of nodes) {
    if (node.type === "element" && (holdsBlock(node) || node.tagName === "input")) {
      struck.push({ ...node, children: struckOut(node.children, node.tagName === "pre") });
      mark = undefined;
    } else if (mark) mark.children.push(node);
    else if (node.type === "text" && node.value.trim() === "") struck.push(node);
    else struck.push((mark = { type: "element", tagName: "del", properties: {}, children: [node] }));
  }
  return struck;
}

/** Leaves out what is unseen, such as a tooltip, and marks what is struck out, whether by a tag or by a style. */
function seen(node: RootContent, place: Place, within = { struck: false, code: false }): ElementContent[] {
  if (node.type === "text") return [node];
  if (node.type !== "element" || isUnseen(node)) return [];
  const strikes = STRIKES.test(node.tagName) || STRUCK_STYLE.test(rulesOf(node));
  const inside = { struck: within.struck || strikes, code: within.code || CODE.test(node.tagName) };
  const children = node.children.flatMap((child) => seen(child, place, inside));
  const shown = STRIKES.test(node.tagName) ? children : rebuilt(node, children, place);
  return strikes && !within.struck ? struckOut(shown, within.code) : shown;
}

/** The element with these children, only the attributes that matter, and absolute addresses. */
function rebuilt(node: Element, children: ElementContent[], place: Place): ElementContent[] {
  const { className, href, src, alt, start, type, checked, colSpan, rowSpan } = node.properties;
  const properties = { className, start, type, checked, colSpan, rowSpan };
  if (Array.isArray(className) && className.includes("at-who")) return children;
  // A pasted document can be wrapped in one `b`, and Markdown would run its blocks together.
  if (MARKS.test(node.tagName) && children.some(holdsBlock)) return children;
  if (/^(video|audio)$/.test(node.tagName)) return [{ type: "text", value: "(a recording)" }];
  if (node.tagName === "a") {
    const target = linkTarget(href, place.site);
    return target ? [{ ...node, properties: { href: target }, children }] : children;
  }
  if (node.tagName !== "img") return [{ ...node, properties, children }];
  const target = linkTarget(src, place.site);
  if (target === null) return [{ type: "text", value: "(an image that has no address)" }];
  return [{ ...node, properties: { alt, src: imageAddress(target, place) } }];
}

const childrenNamed = ({ children }: Element, names: RegExp) =>
  children.filter((child): child is Element => child.type === "element" && names.test(child.tagName));

const cellsByRow = (table: Element) =>
  childrenNamed(table, /^t(head|body|foot)$/)
    .flatMap((part) => childrenNamed(part, /^tr$/))
    .map((row) => childrenNamed(row, /^t[dh]$/));

const spanOf = ({ properties }: Element, name: "colSpan" | "rowSpan") =>
  Math.max(1, parseInt(String(properties[name])) || 1);

/** The most cells that a table can have once its merged cells are spelled out. */
function cellsIn(table: Element): number {
  const cells = cellsByRow(table);
  const width = (some: Element[]) => some.reduce((sum, cell) => sum + spanOf(cell, "colSpan"), 0);
  const tall = cells.flat().filter((cell) => spanOf(cell, "rowSpan") > 1);
  return cells.length * (Math.max(0, ...cells.map(width)) + width(tall));
}

/** A cell of a Markdown table is one line, so its blocks follow each other. */
function onOneLine(node: Nodes): PhrasingContent[] {
  const space = { type: "text", value: " " } as const;
  if (node.type === "code") return [{ type: "inlineCode", value: node.value.replaceAll("\n", " ") }, space];
  if (node.type === "thematicBreak") return [space];
  if (node.type === "paragraph" || node.type === "heading") return [...node.children, space];
  const isBlock = node.type === "list" || node.type === "listItem" || node.type === "blockquote";
  return isBlock ? node.children.flatMap(onOneLine) : [node as PhrasingContent];
}

function tableHandlers(): Record<string, Handle> {
  let cells = 0;
  const table: Handle = (state, element) => {
    if ((cells += cellsIn(element)) > MOST_CELLS) throw tooMuch("has too large a table");
    const blocksOf = (parts: Element[]) => parts.flatMap((part) => state.toFlow(state.all(part)));
    const captions = blocksOf(childrenNamed(element, /^caption$/));
    if (state.inTable) return [...captions, ...blocksOf(cellsByRow(element).flat())];
    const merged = (cell: Element) => ({
      children: blocksOf([cell]).flatMap(onOneLine).slice(0, -1),
      columns: spanOf(cell, "colSpan"),
      rows: spanOf(cell, "rowSpan"),
    });
    state.inTable = true;
    const rows = cellsByRow(element).map((row) => row.map(merged));
    state.inTable = false;
    return rows.flat().length > 0 ? [...captions, tableOf(rows)] : captions;
  };
  return { table };
}

const isBlank = (node: Nodes): boolean =>
  node.type === "break" ||
  (node.type === "text" && node.value.trim() === "") ||
  (node.type === "paragraph" && node.children.every(isBlank));

/** An editor indents with no-break spaces, pads with empty paragraphs, and wraps each item of a list in one. */
function tidy(node: Nodes): void {
  // The word joiner is Harness's own, from what would have been a mention.
  if (node.type === "text") node.value = node.value.replaceAll("\u00a0", " ").replaceAll("@\u2060", "@");
  if (node.type === "list" || node.type === "listItem") node.spread = false;
  if (!("children" in node)) return;
  const children = (node.children as Nodes[]).filter((child) => child.type !== "paragraph" || !isBlank(child));
  children.forEach(tidy);
  Object.assign(node, { children });
}

/** Throws a `config` Failure for a text that is too large or too deep. */
export function markdownFrom(html: string, place: Place): string {
  const children = parse(html).children.flatMap((child) => seen(child, place));
  // Text that came through the API may have no tags, and then its line breaks are all the layout that it has.
  const newlines = children.every(({ type }) => type === "text");
  const tree = toMdast({ type: "root", children }, { document: true, newlines, handlers: tableHandlers() });
  tidy(tree);
  return markdownOf(tree as Extract<Nodes, { type: "root" }>);
}
