import type { Blockquote, List, Nodes, Paragraph, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

export type CitedSource =
  | { kind: "file"; path: string }
  | { kind: "page"; url: string }
  | { kind: "mcp"; tool: string; args: Record<string, unknown> };

export interface Quotation {
  type: "quotation";
  /** Its line in the report. */
  line: number;
  passage: string;
  /** As it was written; null when the quotation names none. */
  source: string | null;
}

/** One block of a report. Markdown that fits none of these types is dropped. */
export type ReportPart =
  | Quotation
  | { type: "heading"; depth: number; text: string }
  | { type: "prose"; /** A list's indent and marker. */ lead: string; text: string }
  | { type: "code"; text: string }
  | { type: "table"; rows: string[][] };

const SOURCE_LINE =
  /^\s*(?:[-–—]{1,2}\s*)?[*_]{0,2}Source(?:[*_]{0,2}[:：]|[:：][*_]{1,2}(?=\s))(?:[*_]{1,2}(?=\s))?\s*(\S.*)$/i;
const FENCED = /^(`{3,}|~{3,}).*\n([^]*)\n\s*\1$/;
const TABLE_RULE = /^[\s|:-]+$/;

const rawText = ({ position }: Nodes, markdown: string) => markdown.slice(position?.start.offset, position?.end.offset);

/** The node's visible text, with a link's address spelt out and inline code still in backticks. */
function textOf(node: Nodes): string {
  if (node.type === "inlineCode") return `\`${node.value}\``;
  if (node.type === "break") return " ";
  if ("value" in node) return node.value;
  const text = "children" in node ? node.children.map(textOf).join("") : "";
  return "url" in node && node.url !== text ? `${text} (${node.url})` : text;
}

function proseOf(node: Paragraph, lead: string): ReportPart {
  const lines = textOf(node).split("\n");
  if (lines.length < 2 || !lines.every((line) => line.trimStart().startsWith("|"))) {
    return { type: "prose", lead, text: textOf(node) };
  }
  const rows = lines.filter((line) => !TABLE_RULE.test(line)).map((line) => line.trim().replace(/^\||\|$/g, ""));
  return { type: "table", rows: rows.map((row) => row.split("|")) };
}

/** The passage is taken as it was typed, since quoted code is not Markdown. Each source line ends one quotation. */
function quotationsOf(node: Blockquote, markdown: string, after: string[]): Quotation[] {
  const found: Quotation[] = [];
  const first = node.position?.start.line ?? 1;
  const lines = [...rawText(node, markdown).split("\n"), ...after].map((line) => line.replace(/^\s*> ?/, ""));
  let start = 0;
  const endQuotation = (end: number, source: string | null) => {
    const passage = lines
      .slice(start, end)
      .join("\n")
      .replace(/^\s*\n/, "")
      .trimEnd();
    if (passage === "" && source === null) return;
    found.push({ type: "quotation", line: first + start, passage: passage.replace(FENCED, "$2"), source });
    start = end + 1;
  };
  for (const [index, line] of lines.entries()) {
    const source = SOURCE_LINE.exec(line)?.[1]?.trim();
    // A quotation's first line is always part of the passage, even if it starts with "Source:".
    const isFirstLine = lines.slice(start, index).every((earlier) => earlier.trim() === "");
    if (source !== undefined && !isFirstLine) endQuotation(index, source);
  }
  endQuotation(lines.length, null);
  return found;
}

function itemsOf({ children, ordered, start }: List, markdown: string, indent: string): ReportPart[] {
  return children.flatMap((item, index) => {
    const marker = ordered ? `${(start ?? 1) + index}. ` : "- ";
    return partsOf(item.children, markdown, indent + marker);
  });
}

function partsOf(nodes: RootContent[], markdown: string, firstLead: string): ReportPart[] {
  const indent = " ".repeat(firstLead.length);
  const sourceAt = (index: number) => {
    const node = nodes[index];
    const text = node?.type === "paragraph" && nodes[index - 1]?.type === "blockquote" && rawText(node, markdown);
    return text && SOURCE_LINE.test(text) ? [text] : [];
  };
  return nodes.flatMap((node, index): ReportPart[] => {
    const lead = index === 0 ? firstLead : indent;
    if (node.type === "blockquote") return quotationsOf(node, markdown, sourceAt(index + 1));
    if (node.type === "list") return itemsOf(node, markdown, indent);
    if (node.type === "heading") return [{ type: "heading", depth: node.depth, text: textOf(node) }];
    if (node.type === "code") return [{ type: "code", text: node.value }];
    if (node.type === "paragraph") return sourceAt(index).length > 0 ? [] : [proseOf(node, lead)];
    if (node.type === "definition") return [{ type: "prose", lead, text: rawText(node, markdown) }];
    return node.type === "html" ? [{ type: "prose", lead, text: node.value }] : [];
  });
}

/** Every block quote is a quotation, so that none can be delivered unchecked. */
export function reportParts(written: string): ReportPart[] {
  const markdown = written.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return partsOf(fromMarkdown(markdown).children, markdown, "");
}
