import type { Secrets } from "../base/secrets.js";
import { openWaits, type Wait } from "../base/waits.js";
import type { Run } from "../run/schema.js";
import { logText, oneLine, printable } from "./escape.js";
import { dotted, duration, progressFigures, statusText } from "./wording.js";

/** Where a person watches the work: a terminal, or a job's log. Every text may be foreign. */
export interface Log {
  /** A step worth keeping, such as "Task T1 accepted". */
  info(text: string): void;
  warn(text: string): void;
  error(text: string): void;
  /** What is happening right now, such as a tool call. A terminal overwrites it. */
  activity(runId: string, text: string): void;
  /** Long output, folded where the log can fold. */
  detail(title: string, text: string): void;
  /** Shows the run's current state. */
  progress(run: Run): void;
  close(): void;
}

const LONG_WAIT_MS = 5_000;
const LONGEST_SILENCE_MS = 20_000;
const LONGEST_WAIT_TEXT = 200;

/**
 * Redacts before and after cleaning: dropping colours can join a secret's halves, and fixing line ends can alter it.
 */
export function redacted(text: string, secrets: Secrets): string {
  return logText(secrets.redact(printable(secrets.redact(text))));
}

/** A `Log.progress` for logs that cannot redraw: one line whenever a run's status or phase changes. */
export function onEachChange(print: (line: string) => void): (run: Run) => void {
  const last = new Map<string, string>();
  return (run) => {
    const now = `${run.status} ${run.phase}`;
    if (last.get(run.issue_id) === now) return;
    last.set(run.issue_id, now);
    print(dotted([`${run.issue_id}: ${statusText(run)}`, progressFigures(run)]));
  };
}

export function isLong({ since }: Wait): boolean {
  return Date.now() - since >= LONG_WAIT_MS;
}

/** Redacts before shortening, since a secret that was cut in two would no longer be recognised. */
export function waitLine({ what, since }: Wait, clean: (text: string) => string): string {
  return `Still running (${duration(Date.now() - since)}): ${oneLine(clean(what), LONGEST_WAIT_TEXT)}`;
}

/**
 * For logs that cannot redraw. It prints a line for each wait that grows long. After a long silence, which many short
 * waits can also cause, it prints every open wait. The log calls `printed` for each line of its own.
 */
export function reportWaits(print: (line: string) => void, clean: (text: string) => string) {
  const named = new WeakSet<Wait>();
  let printedAt = Date.now();
  const printed = () => void (printedAt = Date.now());
  const timer = setInterval(() => {
    const isSilent = Date.now() - printedAt >= LONGEST_SILENCE_MS;
    const due = openWaits().filter((wait) => isSilent || (isLong(wait) && !named.has(wait)));
    for (const wait of due) named.add(wait);
    for (const line of new Set(due.map((wait) => waitLine(wait, clean)))) print(line);
    if (due.length > 0) printed();
  }, 1000).unref();
  return { printed, stop: () => clearInterval(timer) };
}
