/* eslint-disable no-control-regex */
/** Colours and cursor moves, links and window titles, and the short escapes. */
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[78=>M])/g;
const ERASES_LINE = /\x1b\[[012]?K/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const RUBBED_OUT = /[^\x08\n]\x08/g;
/* eslint-enable no-control-regex */

/** A percentage, a count, a bar or a spinner. */
const PROGRESS = /\d ?%|\d ?\/ ?\d|[=#]{3}|[\u2500-\u259F\u2800-\u28FF]|^[\s|/\\-]*$/;

/** Not every carriage return redraws: some text ends its lines with one. So only what looks like progress is dropped. */
function lastDrawing(line: string): string {
  const [body = "", end = ""] = line.endsWith("\r") ? [line.slice(0, -1), "\r"] : [line];
  const frames = body.split("\r");
  const last = frames.findLastIndex((frame) => frame.replace(ESCAPES, "").trim() !== "");
  const wording = (frame = "") => frame.replace(ESCAPES, "").replace(/\P{L}/gu, "");
  const isRedrawn = (frame: string, next = "") =>
    ERASES_LINE.test(next) || PROGRESS.test(frame.replace(ESCAPES, "")) || wording(frame) === wording(next);
  return frames.filter((frame, at) => at === last || (at < last && !isRedrawn(frame, frames[at + 1]))).join("\r") + end;
}

/** Text without its colours and other terminal control, and with only the last drawing of each progress bar. */
export function withoutTerminalControl(text: string): string {
  return text
    .replace(TO_FIRST_COLUMN, "\r")
    .split("\n")
    .map((line) => (/\r[^]/.test(line) ? lastDrawing(line) : line))
    .join("\n")
    .replace(ESCAPES, "")
    .replace(RUBBED_OUT, "");
}

const LEAST_FOLDED = 5;

/** A command's output as it is worth reading: with no terminal control, and a count in place of a repeated line. */
export function plainOutput(output: string): string {
  const runs: { line: string; count: number }[] = [];
  for (const line of withoutTerminalControl(output).split("\n")) {
    const last = runs.at(-1);
    if (last?.line === line) last.count++;
    else runs.push({ line, count: 1 });
  }
  const shown = ({ line, count }: (typeof runs)[number]) =>
    count < LEAST_FOLDED ? Array<string>(count).fill(line) : [line, `[The line above, ${count - 1} more times]`];
  return runs.flatMap(shown).join("\n");
}
