// CommonMark's blocks, read in one pass. The mdast parser takes quadratic time on long lists, logs and paragraphs, and
// anyone may write an issue. The tests hold this file and inlines.ts to that parser's answers.
import { definitionAt, TAG, type Definition } from "./inlines.js";

export interface Block {
  type: "fenced" | "indented" | "html" | "prose";
  start: number;
  /** With spaces in place of the markers of the quotes and lists around it, so that offsets hold. */
  text: string;
}

const BLOCK_TAGS =
  "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|div|dl|dt|" +
  "fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|legend|li|link|main|menu|" +
  "menuitem|nav|noframes|ol|optgroup|option|p|param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul";

/** One with no `closer` ends at a blank line. */
const HTML_BLOCKS = [
  { opener: /^<(?:pre|script|style|textarea)(?![^ \t>])/i, closer: /<\/(?:pre|script|style|textarea)>/i },
  { opener: /^<!--/, closer: /-->/ },
  { opener: /^<\?/, closer: /\?>/ },
  { opener: /^<![a-z]/i, closer: />/ },
  { opener: /^<!\[CDATA\[/, closer: /\]\]>/ },
  { opener: new RegExp(String.raw`^</?(?:${BLOCK_TAGS})(?:[ \t>]|/>|$)`, "i") },
  { opener: new RegExp(String.raw`^(?:${TAG})[ \t]*$`, "i"), yieldsToProse: true },
];
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^#{1,6}(?![^ \t])/;
const UNDERLINE = /^(?:-+|=+)[ \t]*$/;
const LIST_MARKER = /^(?:[-+*]|(\d{1,9})[.)])(?![^ \t])/;
const CODE_INDENT = 4;

/** A line whose markers are taken from the left. A marker may take only part of a tab, so columns are counted. */
class Line {
  /** The offset and the column of the first character that is neither taken nor a space. */
  at = 0;
  private column = 0;
  taken = 0;
  /** Where a closing run of one character and spaces begins. It is found once, since each nested item asks. */
  private readonly runStart: number;

  constructor(
    readonly text: string,
    readonly start: number,
  ) {
    this.skip(0);
    const run = ` \t${text.trimEnd().at(-1) ?? ""}`;
    this.runStart = text.length;
    while (this.runStart > 0 && run.includes(text[this.runStart - 1]!)) this.runStart--;
  }

  get rest(): string {
    return this.text.slice(this.at);
  }

  get indent(): number {
    return this.column - this.taken;
  }

  get isRule(): boolean {
    return this.at >= this.runStart && /^[-*_]{3}/.test(this.rest.replace(/[ \t]/g, ""));
  }

  skip(length: number): void {
    this.at += length;
    this.taken = this.column += length;
    for (let char; (char = this.text[this.at]) === " " || char === "\t"; this.at++)
      this.column += char === " " ? 1 : 4 - (this.column % 4);
  }

  takeQuote(): boolean {
    if (this.indent >= CODE_INDENT || this.text[this.at] !== ">") return false;
    this.skip(1);
    this.taken += Math.min(1, this.indent);
    return true;
  }

  /** Returns the indent that the item's later lines need. */
  takeItem(interruptsProse: boolean): number | null {
    const [marker, number = "1"] = LIST_MARKER.exec(this.rest) ?? [];
    if (marker === undefined || this.indent >= CODE_INDENT || this.isRule) return null;
    if (interruptsProse && (Number(number) !== 1 || /^[ \t]*$/.test(this.rest.slice(marker.length)))) return null;
    const before = this.taken;
    this.skip(marker.length);
    this.taken += this.rest === "" || this.indent > CODE_INDENT ? 1 : this.indent;
    return this.taken - before;
  }
}

type OpenBlock = Block & { fence?: string; closer?: RegExp };

class BlockReader {
  readonly blocks: Block[] = [];
  readonly definitions: Definition[] = [];
  /** The open quotes and list items, outermost first. An item is the indent that it needs. */
  private readonly containers: (number | "quote")[] = [];
  /** Where the quotes are among them, so that a blank line need not visit each item. */
  private readonly quotes: number[] = [];
  private isItemEmpty = false;
  private open: OpenBlock | null = null;

  constructor(private readonly markdown: string) {}

  read(line: Line): void {
    const depth = this.continuedBy(line);
    const continuesAll = depth === this.containers.length;
    this.isItemEmpty = false;
    if (continuesAll && this.continueLiteral(line)) return;

    const isInProse = this.open?.type === "prose";
    const isUnderline = isInProse && continuesAll && line.indent < CODE_INDENT && UNDERLINE.test(line.rest);
    if (isUnderline && this.close()) return;
    const opened: typeof this.containers = [];
    for (;;) {
      const container = line.takeQuote() ? "quote" : line.takeItem(isInProse && continuesAll && opened.length === 0);
      if (container === null) break;
      opened.push(container);
    }
    const mayBeProse = isInProse && opened.length === 0;
    const block = blockAt(line, mayBeProse);
    const isOneLine = line.indent < CODE_INDENT && (line.isRule || HEADING.test(line.rest));
    if (this.open && mayBeProse && block?.type === "prose" && !isOneLine) return this.extend(this.open, line);

    this.close();
    this.containers.length = depth;
    while ((this.quotes.at(-1) ?? -1) >= depth) this.quotes.pop();
    for (const container of opened) {
      if (container === "quote") this.quotes.push(this.containers.length);
      this.containers.push(container);
    }
    this.isItemEmpty = block === null && typeof opened.at(-1) === "number";
    this.open = block;
    if (isOneLine || block?.closer?.test(line.rest)) this.close();
  }

  /** Returns whether the block held more than definitions. */
  close(): boolean {
    const block = this.open;
    this.open = null;
    if (block === null) return false;
    let at = 0;
    for (let found; block.type === "prose" && (found = definitionAt(block.text, at)); at = found.end)
      this.definitions.push({ ...found, start: block.start + found.start, end: block.start + found.end });
    if (at === block.text.length) return false;
    this.blocks.push({ type: block.type, start: block.start + at, text: block.text.slice(at) });
    return true;
  }

  /** Takes the markers of the containers that the line continues, and returns how many it does. */
  private continuedBy(line: Line): number {
    let quotes = 0;
    for (const [depth, container] of this.containers.entries()) {
      if (line.rest === "") return this.quotes[quotes] ?? this.containers.length - Number(this.isItemEmpty);
      if (container === "quote" ? !line.takeQuote() : line.indent < container) return depth;
      if (container === "quote") quotes++;
      else line.taken += container;
    }
    return this.containers.length;
  }

  /** Returns whether open code or HTML takes the line. */
  private continueLiteral(line: Line): boolean {
    const { open } = this;
    if (open === null || open.type === "prose") return false;
    const { rest, indent } = line;
    if (open.type === "html" && !open.closer && rest === "") return false;
    if (open.type === "indented" && (rest === "" || indent < CODE_INDENT)) return rest === "";
    this.extend(open, line);
    const closesFence =
      open.fence && indent < CODE_INDENT && rest.startsWith(open.fence) && /^(?:`+|~+)[ \t]*$/.test(rest);
    if (closesFence || open.closer?.test(rest)) this.close();
    return true;
  }

  private extend(block: Block, line: Line): void {
    const markers = this.markdown.slice(block.start + block.text.length, line.start + line.at);
    block.text += markers.replace(/\S/g, " ") + line.rest;
  }
}

/** The block that the rest of the line would begin. */
function blockAt({ rest: text, indent, start: lineStart, at }: Line, mayBeProse: boolean): OpenBlock | null {
  if (text === "") return null;
  const start = lineStart + at;
  if (indent >= CODE_INDENT) return { type: mayBeProse ? "prose" : "indented", start, text };
  const fence = FENCE.exec(text)?.[0];
  if (fence) return { type: "fenced", start, text, fence };
  const html = HTML_BLOCKS.find(({ opener, yieldsToProse }) => !(yieldsToProse && mayBeProse) && opener.test(text));
  return { type: html ? "html" : "prose", start, text, closer: html?.closer };
}

export function blocksOf(markdown: string): { blocks: Block[]; definitions: Definition[] } {
  const reader = new BlockReader(markdown);
  for (const { 1: text = "", index } of markdown.matchAll(/(?!$)([^\r\n]*)(?:\r\n?|\n)?/g))
    reader.read(new Line(text, index));
  reader.close();
  return reader;
}
