import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import type { Secrets } from "../lib/base/secrets.js";
import { jsonText, oneLine, printable } from "../lib/report/escape.js";
import { redacted } from "../lib/report/log.js";

export function printText(text: string, secrets: Secrets): void {
  console.log(redacted(text, secrets));
}

export function printJson(data: unknown, secrets: Secrets, { indent } = { indent: 2 }): void {
  console.log(jsonText(secrets.redactAll(data), indent));
}

/** How wide a line of `printText` may be. A pipe has no limit. */
export function stdoutColumns(): number {
  return process.stdout.columns || Infinity;
}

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
 * Indented rows in columns. The last column gives way: it is cut to fit, or goes on a line of its own where that would
 * leave too little of it.
 */
export function aligned(rows: string[][], columns: number): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  const widthOf = (place: number) => Math.max(...cells.map((row) => stringWidth(row[place] ?? "")));
  const widths = cells[0]?.map((_, place) => widthOf(place)) ?? [];
  const room = widths.slice(0, -1).reduce((left, width) => left - width - GAP.length, columns - GAP.length);
  const lines = cells.map((row) => {
    const last = row.at(-1) ?? "";
    const lead = row.slice(0, -1).map((cell, place) => cell + " ".repeat((widths[place] ?? 0) - stringWidth(cell)));
    if (room >= Math.min(NARROWEST_TEXT, widths.at(-1) ?? 0)) return ["", ...lead, fitted(last, room)].join(GAP);
    const first = wrapped(row.slice(0, -1).filter(Boolean).join(" · "), GAP.length, columns);
    return `${first}\n${GAP}${GAP}${fitted(last, Math.max(NARROWEST_TEXT, columns - 2 * GAP.length))}`;
  });
  return lines.map((line) => line.trimEnd()).join("\n");
}

export function ago(time: string, now: Date): string {
  const minutes = Math.floor((now.getTime() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

export function paragraphs(parts: (string | null | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
