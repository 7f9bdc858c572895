// Tables and wrapped text for a terminal. This is apart from print.ts so that `harness run` need not load its packages.
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { oneLine, printable } from "../lib/report/escape.js";

const GAP = "  ";
const NARROWEST_TEXT = 20;

export function wrapped(text: string, indent: number, columns: number): string {
  const lines = wrapAnsi(printable(text), Math.max(NARROWEST_TEXT, columns - indent), { trim: true });
  return lines.replace(/^(?=.)/gm, " ".repeat(indent));
}

function fitted(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  const [head = ""] = wrapAnsi(text, width - 1, { hard: true, wordWrap: false }).split("\n");
  return `${head}…`;
}

/**
 * Lays rows out as an indented table, `columns` characters wide. The last cell is truncated to fit. If too little of it
 * would be left, it goes on a line of its own.
 */
export function aligned(rows: string[][], columns: number): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  const widthOf = (index: number) => Math.max(...cells.map((row) => stringWidth(row[index] ?? "")));
  const widths = cells[0]?.map((_, index) => widthOf(index)) ?? [];
  const lastWidth = widths.slice(0, -1).reduce((left, width) => left - width - GAP.length, columns - GAP.length);
  const lines = cells.map((row) => {
    const last = row.at(-1) ?? "";
    const lead = row.slice(0, -1).map((cell, index) => cell + " ".repeat((widths[index] ?? 0) - stringWidth(cell)));
    if (lastWidth >= Math.min(NARROWEST_TEXT, widths.at(-1) ?? 0))
      return ["", ...lead, fitted(last, lastWidth)].join(GAP);
    const first = wrapped(row.slice(0, -1).filter(Boolean).join(" · "), GAP.length, columns);
    return `${first}\n${GAP}${GAP}${fitted(last, Math.max(NARROWEST_TEXT, columns - 2 * GAP.length))}`;
  });
  return lines.map((line) => line.trimEnd()).join("\n");
}

export function paragraphs(parts: (string | null | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
