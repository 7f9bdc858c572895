import { stripVTControlCharacters } from "node:util";

export const LONGEST_EXCERPT = 6000;
const LONGEST_LINE = 400;
const LINES_AFTER_A_FAULT = 6;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const STEP = "##[group]Run ";
const ERROR = "##[error]";
const FAULT = /\b(errors?|fail(s|ed|ures?)?|fatal|panic(ked)?|traceback|not ok)\b|[a-z](Error|Exception)\b|[✖✗×]/i;
const NO_FAULT = /\b0 (errors|fail)|\bfail(ed|ures)?:? 0\b|^\s*(✓|✔|ok\b|PASS\b)/i;
/** GitHub masks the secrets that it knows of. These are tokens that a job got for itself. */
const TOKEN =
  /\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|sk-[\w-]{20,}|AKIA[A-Z\d]{16}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g;

/** A line as a terminal would show it. A progress bar redraws its line, and only the last drawing counts. */
function asShown(line: string): string {
  const text = stripVTControlCharacters(line.replace(TIMESTAMP, "")).trimEnd();
  return text.slice(text.lastIndexOf("\r") + 1).replace(/(?!\t)\p{Cc}/gu, "");
}

/** From the first step that reports an error to the last error, without set-up, clean-up and the steps' variables. */
function failingSteps(lines: string[]): string[] {
  const firstError = lines.findIndex((line) => line.startsWith(ERROR));
  const end = firstError < 0 ? lines.length : lines.findLastIndex((line) => line.startsWith(ERROR)) + 1;
  const start = lines.slice(0, Math.max(0, firstError)).findLastIndex((line) => line.startsWith(STEP));
  let isInHeader = false;
  return lines.slice(Math.max(0, start), end).flatMap((line) => {
    if (line.startsWith(STEP)) {
      isInHeader = true;
      return [`$ ${line.slice(STEP.length)}`];
    }
    if (line.startsWith("##[endgroup]") || line.startsWith(ERROR)) isInHeader = false;
    const text = line.replace(ERROR, "Error: ").replace(/^##\[\w+\]/, "");
    return isInHeader || text === "" ? [] : [text];
  });
}

/**
 * Chooses the lines that fit in `maxLength`, in this order of priority: the command, the end of the output, the first
 * errors with the lines around each, then more of the end.
 */
function selectLines(lines: string[], maxLength: number): string {
  const kept = new Set<number>();
  let used = 0;
  const keep = (indexes: number[], upTo: number) => {
    for (const index of indexes.filter((wanted) => wanted in lines)) {
      if (kept.has(index)) continue;
      // A line with no kept neighbour also needs space for the "lines cut" note beside it.
      const size = `${lines[index]}\n`.length + (kept.has(index - 1) || kept.has(index + 1) ? 0 : 30);
      if (used + size > upTo) return;
      kept.add(index);
      used += size;
    }
  };
  const lastFirst = [...lines.keys()].reverse();
  const faults = [...lines.entries()].filter(([, line]) => FAULT.test(line) && !NO_FAULT.test(line));
  const around = ([index]: [number, string]) =>
    Array.from({ length: LINES_AFTER_A_FAULT + 2 }, (_, n) => index + n - 1);
  keep([0, ...lastFirst], maxLength / 3);
  keep(faults.flatMap(around), maxLength);
  keep(lastFirst, maxLength);

  const indexes = [...kept].sort((a, b) => a - b);
  return indexes
    .map((index, position) => {
      const cut = index - (indexes[position - 1] ?? -1) - 1;
      return `${cut > 0 ? `[… ${cut} lines cut …]\n` : ""}${lines[index]}`;
    })
    .join("\n");
}

/**
 * The part of a job's log that says why it failed. Secrets are removed first, because a cut could leave half of one.
 */
export function logExcerpt(log: string, redact: (text: string) => string): string {
  const shown = redact(log.split("\n").map(asShown).join("\n")).replace(PRIVATE_KEY, "***").replace(TOKEN, "***");
  const lines = failingSteps(shown.split("\n")).map((line) =>
    line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).replace(/[\uD800-\uDBFF]$/, "")}…` : line,
  );
  return selectLines(lines, LONGEST_EXCERPT);
}
