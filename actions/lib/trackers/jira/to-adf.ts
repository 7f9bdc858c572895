// Markdown, written as Atlassian Document Format. Jira refuses a whole comment for one node that is out of place.
import type { Nodes, RootContent } from "mdast";
import { clip } from "../../base/text.js";
import { treeOf } from "../external/markdown.js";

/** Jira counts the characters of the JSON. */
const LONGEST_JSON = 32_767;
/** Plain text of this length fits, even if JSON escapes every character. */
export const LONGEST_MARKDOWN = 16_000;

interface Mark {
  type: string;
  attrs?: { href: string };
}

interface Node {
  type: string;
  version?: 1;
  attrs?: Record<string, string | number>;
  content?: Node[];
  text?: string;
  marks?: Mark[];
}

const MARKS: Record<string, string> = { strong: "strong", emphasis: "em", delete: "strike" };

function text(value: string, marks: Mark[] = []): Node[] {
  return value === "" ? [] : [{ type: "text", text: value, ...(marks.length > 0 && { marks }) }];
}

const paragraph = (content: Node[]): Node => ({ type: "paragraph", content });
const documentOf = (content: Node[]): Node => ({ type: "doc", version: 1, content });

function inline(node: Nodes, marks: Mark[] = []): Node[] {
  if (node.type === "break") return [{ type: "hardBreak" }];
  // Code takes no other mark than a link.
  if (node.type === "inlineCode") return text(node.value, [{ type: "code" }, ...marks.filter(({ attrs }) => attrs)]);
  if (node.type === "footnoteReference") return text(`[^${node.label}]`, marks);
  if ("value" in node)
    return node.value
      .split("\n")
      .flatMap((line, at) => [...(at > 0 ? [{ type: "hardBreak" }] : []), ...text(line, marks)]);
  if (!("children" in node)) return [];
  const mark = node.type === "link" ? { type: "link", attrs: { href: node.url } } : { type: MARKS[node.type] ?? "" };
  const inner = mark.type === "" || marks.some(({ type }) => type === mark.type) ? marks : [...marks, mark];
  return node.children.flatMap((child) => inline(child, inner));
}

/** A list's item or a quote holds only paragraphs, lists and code, and starts with no list. */
function nested(children: RootContent[]): Node[] {
  const content = children.flatMap((child) => block(child, true));
  return content[0] && !content[0].type.endsWith("List") ? content : [paragraph([]), ...content];
}

function block(node: RootContent, isNested = false): Node[] {
  switch (node.type) {
    case "paragraph":
      return [paragraph(inline(node))];
    case "heading":
      if (isNested) return [paragraph(inline(node, [{ type: "strong" }]))];
      return [{ type: "heading", attrs: { level: node.depth }, content: inline(node) }];
    case "code":
      return [{ type: "codeBlock", ...(node.lang && { attrs: { language: node.lang } }), content: text(node.value) }];
    case "thematicBreak":
      return isNested ? [] : [{ type: "rule" }];
    case "list": {
      const content = node.children.map(({ checked, children }) => {
        const content = nested(children);
        if (typeof checked === "boolean") content[0]?.content?.unshift(...text(checked ? "☑ " : "☐ "));
        return { type: "listItem", content };
      });
      return [
        node.ordered
          ? { type: "orderedList", attrs: { order: node.start ?? 1 }, content }
          : { type: "bulletList", content },
      ];
    }
    case "table": {
      const rows = node.children.map(({ children }) => children.map((cell) => inline(cell)));
      if (isNested)
        return rows.map((cells) => paragraph(cells.flatMap((one, at) => [...text(at ? " | " : ""), ...one])));
      const content = rows.map((cells, at) => ({
        type: "tableRow",
        content: cells.map((cell) => ({ type: at === 0 ? "tableHeader" : "tableCell", content: [paragraph(cell)] })),
      }));
      return [{ type: "table", content }];
    }
    case "blockquote":
      if (!isNested) return [{ type: "blockquote", content: nested(node.children) }];
  }
  return "children" in node ? node.children.flatMap((child) => block(child, isNested)) : [];
}

function plainText({ type, text = "", marks = [], content = [] }: Node): string {
  if (type === "hardBreak") return "\n";
  const href = marks.find(({ attrs }) => attrs)?.attrs?.href ?? text;
  if (type === "text") return href === text ? text : `${text} (${href})`;
  const separator = type === "tableRow" ? " | " : ["paragraph", "heading"].includes(type) ? "" : "\n";
  return (type === "listItem" ? "- " : "") + content.map(plainText).join(separator);
}

/** Everything between two blocks of code becomes one paragraph of plain text. */
function withoutFormatting(blocks: Node[]): Node[] {
  const result: Node[] = [];
  for (const node of blocks) {
    const before = result.at(-1)?.type === "paragraph" && node.type !== "codeBlock" ? [result.pop()!] : [];
    result.push(node.type === "codeBlock" ? node : paragraph(text([...before, node].map(plainText).join("\n\n"))));
  }
  return result;
}

/** A comment that is too long as JSON loses its formatting first, and its middle only then. Its last block names it. */
export function adfOf(markdown: string): Node {
  const blocks = treeOf(markdown).children.flatMap((node) => block(node));
  const fits = (content: Node[]) => JSON.stringify(documentOf(content)).length <= LONGEST_JSON;
  if (fits(blocks)) return documentOf(blocks);
  const name = JSON.stringify(blocks.at(-1)).length < 1000 ? blocks.splice(-1) : [];
  const whole = blocks.map(plainText).join("\n\n");
  let content = [...withoutFormatting(blocks), ...name];
  for (let length = 2 * LONGEST_MARKDOWN; !fits(content); length = Math.floor(length * 0.75))
    content = [paragraph(text(clip(whole, length))), ...name];
  return documentOf(content);
}
