import { someOf } from "../base/text.js";
import { externalOf, isLocal } from "./names.js";
import type { Queue } from "./queue.js";
import type { Run } from "./schema.js";
import { awaitPerson, enqueue } from "./transitions.js";

/** Once there is a plan, the work rests on its base, and waiting for another issue would not bring that one's work in. */
export const canBeBlocked = (run: Run) => run.plan === null && run.follow.current === null;

/** The shortest chain of runs that leads from this one back to it, each blocked by the next. */
function cycleThrough(run: Run, queue: Queue): string[] | null {
  const blockersOf = (id: string) =>
    (id === run.issue_id ? run : queue.runs.find((entry) => entry.issue_id === id))?.blocked_by ?? [];
  const chains = new Map([[run.issue_id, [run.issue_id]]]);
  for (const [last, chain] of chains) {
    for (const { id } of blockersOf(last)) {
      if (id === run.issue_id) return [...chain, id];
      if (id !== null && !chains.has(id)) chains.set(id, [...chain, id]);
    }
  }
  return null;
}

export function blockedText(run: Run): string {
  const closed = externalOf(run.issue_id) ? "is closed, and any work of Harness's for it is merged" : "is closed";
  const done = isLocal(run) ? "has its branch merged, or its file removed" : closed;
  const names = someOf(run.blocked_by.map(({ name }) => name));
  return `This issue is blocked by ${names}. It starts by itself, from a fresh base, once each blocker ${done}.`;
}

/** Queues a run behind its blockers, or has it wait for a person if they can never be done. False when nothing changed. */
export function holdBlocked(run: Run, queue: Queue, now: Date): boolean {
  const cycle = cycleThrough(run, queue);
  const message = cycle
    ? `These issues block each other, so none can start: ${cycle.join(" → ")}. Remove one of the links.`
    : blockedText(run);
  if (run.error === message) return false;
  enqueue(run, "blocked", message, now);
  if (cycle && run.status === "queued") awaitPerson(run, { code: "cycle", message }, now);
  return true;
}
