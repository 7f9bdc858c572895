// Atlassian Document Format, read as Markdown. A node of an unknown type gives the text that it holds.
import type { BlockContent, List, ListItem, PhrasingContent, Table } from "mdast";
import { z } from "zod";
import { markdownOf } from "../external/markdown.js";
import { tableOf } from "../external/table.js";

/** Below this depth only the text is kept, so no document can exhaust the stack. */
const DEEPEST = 40;
/** A merged cell covers no more rows than this, and no column past it, so a small table cannot become a vast one. */
const LONGEST_SPAN = 50;
const WHITE = "#ffffff";

export interface AttachedFile {
  id: string;
  name: string;
  address: string;
  isImage: boolean;
}

const attrs = z.record(z.string(), z.unknown()).catch({});
const nodeSchema = z
  .object({
    type: z.string().catch(""),
    text: z.string().catch(""),
    attrs,
    marks: z.array(z.object({ type: z.string(), attrs })).catch([]),
    content: z.array(z.unknown()).catch([]),
  })
  .catch({ type: "", text: "", attrs: {}, marks: [], content: [] });

interface Node extends Omit<z.infer<typeof nodeSchema>, "content"> {
  content: Node[];
}

/** Every node of a document in order, found without recursion. */
function* nodesIn(document: unknown) {
  for (const stack = [document]; stack.length > 0;) {
    const node = nodeSchema.parse(stack.pop());
    yield node;
    for (const child of node.content.toReversed()) stack.push(child);
  }
}

function attr({ attrs }: Pick<Node, "attrs">, name: string): string {
  const value = attrs[name];
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

function markAttr({ marks }: Pick<Node, "marks">, type: string, name: string): string {
  return attr(marks.find((mark) => mark.type === type) ?? { attrs: {} }, name);
}

/** Leaves out what a reader cannot see: text in the colour of what is behind it, and the editor's placeholders. */
function visibleTree(raw: unknown, behind: string, depth: number): Node {
  const node = nodeSchema.parse(raw);
  const own = markAttr(node, "backgroundColor", "color") || attr(node, "background") || attr(node, "panelColor");
  const background = own.toLowerCase() || behind;
  const isHidden = (one: typeof node) =>
    one.type === "placeholder" || markAttr(one, "textColor", "color").toLowerCase() === background;
  if (isHidden(node)) return { ...node, type: "text", text: "", content: [] };
  if (depth < DEEPEST) return { ...node, content: node.content.map((one) => visibleTree(one, background, depth + 1)) };
  const texts = [...nodesIn(raw)].flatMap((one) => (!isHidden(one) && one.text) || []);
  return { ...node, type: "text", text: texts.join(" "), content: [] };
}

const text = (value: string): PhrasingContent => ({ type: "text", value });
const paragraph = (children: PhrasingContent[]): BlockContent[] =>
  children.length > 0 ? [{ type: "paragraph", children }] : [];
const title = (value: string) => paragraph(value.trim() ? [{ type: "strong", children: [text(value.trim())] }] : []);
const textOf = (node: Node): string =>
  node.type === "hardBreak" ? "\n" : node.text + node.content.map(textOf).join("");

function linked(url: string, children = [text(url)]): PhrasingContent[] {
  return /^(https?:\/\/|mailto:)/i.test(url) ? [{ type: "link", url, children }] : children;
}

/** Joins neighbours that only a dropped mark kept apart. Two texts could spell markup together, and so could two codes. */
function joined(nodes: PhrasingContent[]): PhrasingContent[] {
  const result: PhrasingContent[] = [];
  for (const node of nodes) {
    const last = result.at(-1);
    if ("value" in node && last?.type === node.type) last.value += node.value;
    else if (!("value" in node) || node.value !== "") result.push({ ...node });
  }
  return result;
}

/** Cuts a list wherever the key changes. */
function runsOf<Key>(nodes: Node[], keyOf: (node: Node) => Key): { key: Key; nodes: Node[] }[] {
  const runs: { key: Key; nodes: Node[] }[] = [];
  for (const node of nodes) {
    const [key, last] = [keyOf(node), runs.at(-1)];
    if (last?.key === key) last.nodes.push(node);
    else runs.push({ key, nodes: [node] });
  }
  return runs;
}

/** The marks that Markdown has, from the outermost in. Code is innermost. */
const MARKS = [
  ["link", "link"],
  ["strong", "strong"],
  ["em", "emphasis"],
  ["strike", "delete"],
] as const;

const STANDS_ALONE = ["paragraph", "heading", "rule", "codeBlock", "blockCard", "embedCard", "media", "extension"];
const isBlock = ({ type, content }: Node) => content.length > 0 || STANDS_ALONE.includes(type);

class Reader {
  constructor(private readonly files: AttachedFile[]) {}

  blocks(nodes: Node[]): BlockContent[] {
    return runsOf(nodes, isBlock).flatMap(({ key, nodes }) =>
      key ? nodes.flatMap((node) => this.block(node)) : paragraph(this.phrasing(nodes)),
    );
  }

  private block(node: Node): BlockContent[] {
    const { type, content } = node;
    switch (type) {
      case "paragraph":
        return paragraph(this.phrasing(content));
      case "heading": {
        const depth = ([1, 2, 3, 4, 5, 6] as const).find((level) => level === node.attrs.level) ?? 1;
        const children = this.phrasing(content);
        return children.length > 0 ? [{ type, depth, children }] : [];
      }
      case "codeBlock":
        return [{ type: "code", lang: /^[\w+#.-]+$/.exec(attr(node, "language"))?.[0], value: textOf(node) }];
      case "rule":
        return [{ type: "thematicBreak" }];
      case "blockquote":
        return [{ type, children: this.blocks(content) }];
      case "panel": {
        const kind = /^(info|note|tip|warning|error|success)$/.exec(attr(node, "panelType"))?.[0] ?? "";
        const heading = title(kind.charAt(0).toUpperCase() + kind.slice(1));
        return [{ type: "blockquote", children: [...heading, ...this.blocks(content)] }];
      }
      case "bulletList":
      case "orderedList":
      case "taskList":
      case "decisionList":
        return [this.list(node)];
      case "table":
        return [this.table(node)];
      default:
        if (content.length === 0) return paragraph(this.phrasing([node]));
        return [...title(attr(node, "title")), ...this.blocks(content)];
    }
  }

  private list(node: Node): List {
    const items: ListItem[] = [];
    for (const child of node.content) {
      const last = items.at(-1);
      // A nested list of tasks follows its item, where any other list is inside its item.
      if (child.type === "taskList" && last) last.children.push(this.list(child));
      else {
        const checked = /taskItem$/i.test(child.type) ? child.attrs.state === "DONE" : null;
        const children = this.blocks(/Item$/.test(child.type) ? child.content : [child]);
        const spread = children.slice(1).some(({ type }) => type !== "list" && type !== "code");
        items.push({ type: "listItem", checked, spread, children });
      }
    }
    const start = Number(/^\d{1,8}$/.exec(attr(node, "order"))?.[0] ?? 1);
    return { type: "list", ordered: node.type === "orderedList", start, spread: false, children: items };
  }

  private table({ content }: Node): Table {
    const span = (cell: Node, name: string) => Math.min(Math.max(Number(attr(cell, name)) || 1, 1), LONGEST_SPAN);
    const merged = (cell: Node) => ({
      children: this.phrasing([cell]),
      columns: span(cell, "colspan"),
      rows: span(cell, "rowspan"),
    });
    const cells = content.map((row) => row.content.map(merged));
    return tableOf(cells, LONGEST_SPAN);
  }

  /** Each text carries its own marks, so neighbours that share one are put inside it together. */
  private phrasing(nodes: Node[], level = 0): PhrasingContent[] {
    if (level === MARKS.length) return joined(nodes.flatMap((node) => this.inline(node)));
    const [mark, type] = MARKS[level]!;
    const keyOf = (node: Node) => node.marks.some((one) => one.type === mark) && markAttr(node, mark, "href");
    return joined(
      runsOf(nodes, keyOf).flatMap(({ key, nodes }) => {
        const children = this.phrasing(nodes, level + 1);
        if (key === false || children.length === 0) return children;
        return type === "link" ? linked(key, children) : [{ type, children }];
      }),
    );
  }

  private inline(node: Node): PhrasingContent[] {
    switch (node.type) {
      case "text":
        if (node.marks.some(({ type }) => type === "code")) return [{ type: "inlineCode", value: node.text }];
        return node.text
          .split(/\r\n?|\n/)
          .flatMap((line, at) => (at > 0 ? [{ type: "break" }, text(line)] : text(line)));
      case "hardBreak":
        return [{ type: "break" }];
      case "codeBlock":
        return [{ type: "inlineCode", value: textOf(node).replace(/\r\n?|\n/g, " ↵ ") }];
      case "mention":
        return [text(`@${attr(node, "text").replace(/^@/, "") || "someone"}`)];
      case "emoji":
        return [text(attr(node, "text") || attr(node, "shortName"))];
      case "status":
        return [{ type: "inlineCode", value: attr(node, "text") }];
      case "date": {
        const date = new Date(Number(attr(node, "timestamp") || NaN));
        return Number.isNaN(date.getTime()) ? [] : [text(date.toISOString().replace(/T.*/, ""))];
      }
      case "media":
      case "mediaInline":
        return this.media(node);
    }
    // In a table's cell, blocks too must share one line.
    const held = runsOf(node.content, isBlock).flatMap(({ key, nodes }) =>
      (key ? nodes.map((one) => [one]) : [nodes]).map((part) => this.phrasing(part)),
    );
    const parts = held.filter((part) => part.length > 0);
    if (parts.length > 0) return parts.flatMap((part, at) => (at > 0 ? [text(" "), ...part] : part));
    const url = attr(node, "url") || attr({ attrs: attrs.parse(node.attrs.data) }, "url");
    return url ? linked(url) : [text(node.text || attr(node, "text"))];
  }

  /** A media's id is not its attachment's, so the file's name has to do. Jira adds the id to a name that is taken. */
  private media(node: Node): PhrasingContent[] {
    const [id, alt, url] = [attr(node, "id"), attr(node, "alt"), attr(node, "url")];
    const attached = /\/attachment\/(?:content\/)?(\d+)/.exec(url)?.[1];
    const file =
      this.files.find((one) => one.id === (attached ?? id) || one.name.includes(`(${id})`)) ??
      this.files.find((one) => !url && one.name === alt);
    if (file?.isImage) return [{ type: "image", url: file.address, alt: file.name }];
    if (file) return linked(file.address, [text(file.name)]);
    // Another issue's attachment is not fetched, since the token may see more than the author could.
    if (/^https?:\/\//i.test(url) && !/\/attachment\//.test(url)) return [{ type: "image", url, alt }];
    return [text(alt ? `(attachment: ${alt})` : "(attachment)")];
  }
}

export function showsMedia(document: unknown): boolean {
  return [...nodesIn(document)].some(({ type }) => type.startsWith("media"));
}

/** `files` are the attachments. */
export function markdownOfAdf(document: unknown, files: AttachedFile[]): string {
  const root = typeof document === "string" ? { type: "text", text: document } : document;
  return markdownOf({ type: "root", children: new Reader(files).blocks([visibleTree(root, WHITE, 0)]) });
}
