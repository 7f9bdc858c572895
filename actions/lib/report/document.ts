/** GitHub refuses a body of over 65,536 characters. The difference is left for the marker that a tracker adds. */
const LONGEST_BODY = 65_000;
const CUT_NOTE_LENGTH = 120;

/** Rows that may be cut from the end, whole, when the document is too long. With no rows it is left out. */
interface Listing {
  head: string;
  rows: string[];
  foot?: string;
  /** Its share of the space when rows must be cut. The default is 1. */
  weight?: number;
}

export type Block = string | Listing | null;

function tableRow(cells: string[]): string {
  return `| ${cells.join(" | ")} |`;
}

export function table(columns: string[], rows: string[][], heading?: string): Listing {
  const header = `${tableRow(columns)}\n${tableRow(columns.map(() => "---"))}`;
  return { head: heading ? `### ${heading}\n\n${header}` : header, rows: rows.map(tableRow) };
}

export function bullets(heading: string, items: string[]): Listing {
  return { head: `### ${heading}\n`, rows: items.map((item) => `- ${item}`) };
}

export function folded(summary: string, listing: Listing): Listing {
  return { ...listing, head: `<details><summary>${summary}</summary>\n\n${listing.head}`, foot: "</details>" };
}

const isShown = (block: Block): block is string | Listing =>
  block !== null && (typeof block === "string" ? block !== "" : block.rows.length > 0);

/** Several blocks behind one summary. Nothing, if they are all empty. */
export function foldedSection(summary: string, blocks: Block[]): Block[] {
  return blocks.some(isShown) ? [`<details><summary>${summary}</summary>`, ...blocks, "</details>"] : [];
}

export function foldedList(summary: string, items: string[]): Listing {
  return folded(summary, { head: "", rows: items.map((item) => `- ${item}`) });
}

export function link(label: string, url: string): string {
  return `[${label}](${url.replace(/[\s()<>\\]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`;
}

function print({ head, rows, foot }: Listing, kept: number): string {
  const cut = rows.length - kept;
  const note = cut > 0 && `_${cut} of ${rows.length} rows cut to fit. The run's state file has them all._`;
  return [[head, ...rows.slice(0, kept)].join("\n").replace(/^\n+/, ""), note, foot].filter(Boolean).join("\n\n");
}

/** Joins blocks into one body that GitHub accepts, taking rows from whichever listing is longest. */
export function document(blocks: Block[]): string {
  const parts = blocks
    .filter(isShown)
    .map((block): Listing => (typeof block === "string" ? { head: block, rows: [] } : block))
    .map((listing) => ({ listing, kept: listing.rows.length, size: print(listing, listing.rows.length).length }));
  const share = (part: (typeof parts)[number]) => part.size / (part.listing.weight ?? 1);

  let excess = parts.reduce((sum, { size }) => sum + size + CUT_NOTE_LENGTH, -LONGEST_BODY);
  while (excess > 0) {
    const longest = parts.filter(({ kept }) => kept > 0).reduce((a, b) => (share(b) > share(a) ? b : a));
    longest.kept -= 1;
    const freed = `${longest.listing.rows[longest.kept]}\n`.length;
    longest.size -= freed;
    excess -= freed;
  }
  return parts.map(({ listing, kept }) => print(listing, kept)).join("\n\n") + "\n";
}
