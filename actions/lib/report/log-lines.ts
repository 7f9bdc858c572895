import type { Run } from "../run/schema.js";
import type { Secrets } from "../run/secrets.js";
import { logText, printable } from "./foreign-text.js";
import { dotted, standing, tally } from "./wording.js";

/** Redacts twice: dropping colours can join a secret's halves, and mending line ends can alter one. */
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
    print(dotted([`${run.issue_id}: ${standing(run)}`, tally(run)]));
  };
}
