// What an external tracker is owed is saved with the run, and sent afterwards. So a crash or an outage only delays it.
import { externalOf } from "./names.js";
import type { Run } from "./schema.js";

export type Update = Run["outbox"][number];

/** Names the comment that says why the run has stopped. Null while it has not. */
export function stopName({ status, status_changed_at, started_at }: Run): string | null {
  const hasStopped = status === "waiting" || status === "failed" || status === "cancelled";
  return hasStopped ? `${status}-${Date.parse(status_changed_at ?? started_at)}` : null;
}

export function isStopUntold(run: Run): boolean {
  return externalOf(run.issue_id) !== null && stopName(run) !== null && stopName(run) !== run.told_stop;
}

export const owesUpdates = (run: Run) => run.outbox.length > 0 || isStopUntold(run);

export function markSent(run: Run, names: ReadonlySet<string>): void {
  run.outbox = run.outbox.filter(({ name }) => !names.has(name));
  if (names.has(stopName(run) ?? "")) run.told_stop = stopName(run);
}
