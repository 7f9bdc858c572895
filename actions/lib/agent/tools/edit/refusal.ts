import { distance } from "fastest-levenshtein";
import { ToolError } from "../tool.js";
import { squeeze } from "./loose-match.js";

const MAX_LINES = 30;
const MAX_WIDTH = 200;

export function ambiguous(lines: string[], starts: number[]): ToolError {
  const places = starts.map((start) => excerpt(lines, start, 1)).join("\n...\n");
  const message = `old matches more than once. Add nearby lines to make it unique. The first two matches:\n${places}`;
  return new ToolError("INVALID_INPUT", message);
}

export function notFound(lines: string[], oldLines: string[]): ToolError {
  const sample = (line: string) => squeeze(line).slice(0, MAX_WIDTH);
  const wanted = oldLines.map(sample);
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best), "");
  const distances = lines.map(sample).map((line) => distance(line, longest) / Math.max(line.length, longest.length, 1));
  const nearest = distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
  const shown = excerpt(lines, nearest - Math.min(wanted.indexOf(longest), MAX_LINES / 2), oldLines.length);
  const hint = shown.includes("\uFFFD") ? " Bytes shown as \uFFFD are not UTF-8: keep them out of old." : "";
  const message = `old is not in the file. Copy it exactly, without line numbers.${hint} The nearest lines:\n${shown}`;
  return new ToolError("INVALID_INPUT", message);
}

function excerpt(lines: string[], start: number, count: number): string {
  const from = Math.max(0, start - 2);
  const shown = lines.slice(from, Math.max(0, start) + Math.min(count, MAX_LINES) + 2);
  const numbered = shown.map((line, index) => `${from + index + 1}\t${line.slice(0, MAX_WIDTH)}`);
  return Buffer.from(numbered.join("\n"), "latin1").toString();
}
