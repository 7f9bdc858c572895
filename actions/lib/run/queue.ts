import { z } from "zod";
import { DAY_MS } from "../base/waits.js";
import { hasExpired } from "./lease.js";
import { owesUpdates } from "./outbox.js";
import { byPriority, PRIORITIES } from "./priority.js";
import { runSchema, SCHEMA_VERSION, STATUSES, type Run } from "./schema.js";
import { owesSubIssues } from "./split.js";
import { hasEnded } from "./transitions.js";

const entrySchema = z.looseObject({
  issue_id: z.string(),
  status: z.enum(STATUSES),
  started_at: z.iso.datetime(),
  next_retry_at: z.iso.datetime().nullable(),
  /** While this is in the future, the run holds one of the `max_concurrent` slots. */
  lease_expires_at: z.iso.datetime().nullable(),
  /** Missing for `normal`. */
  priority: z.enum(PRIORITIES).optional(),
  /** Missing when nothing blocks the run. */
  blocked_by: runSchema.shape.blocked_by.unwrap().optional(),
});

/** `active.json`: the unfinished runs, oldest first, and the state that they share. */
export const queueSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  runs: z.array(entrySchema),
  /** Harness's open pull requests, which the sweeper follows. */
  pulls: z.array(z.looseObject({ issue_id: z.string(), number: z.number().int() })).default(() => []),
  /** The pull requests that were closed unmerged, whose decisions do not count. Missing: not known. */
  closed_pulls: z.array(z.number().int()).optional(),
  /** The runs whose items in an external tracker are owed a comment. */
  owed_updates: z.array(z.string()).optional(),
  /** The dispatches whose items could not be read, because their tracker was down. */
  deferred: z.array(z.looseObject({ url: z.string(), by: z.string(), at: z.iso.datetime() })).optional(),
  /** The runs whose sub-issues are not all open and queued yet. */
  owed_splits: z.array(z.string()).optional(),
  spent: z.looseObject({ day: z.string(), cost_usd: z.number() }).nullable().default(null),
  /**
   * While a role's provider is down, only the `probe` run may start. A sweep chooses it, to test whether the provider
   * is back.
   */
  outage: z
    .looseObject({ role: z.string(), since: z.iso.datetime(), message: z.string(), probe: z.string().nullable() })
    .nullable()
    .default(null),
  /** Workflow runs that lost their lease and were asked to cancel. The next sweep force-cancels any that still run. */
  cancelling: z.array(z.number()).default(() => []),
  /** When an ended run is next old enough for the archive. Null: none has ended. Missing: not known. */
  archive_due_at: z.iso.datetime().nullable().optional(),
  /** When a run last ended, or its pull request was last merged or closed. */
  last_ended_at: z.iso.datetime().optional(),
  /** When the daily sweep last started the learner. */
  lessons_started_at: z.iso.datetime().optional(),
});

export type Queue = z.infer<typeof queueSchema>;
export type QueueEntry = Queue["runs"][number];

export function emptyQueue(): Queue {
  return queueSchema.parse({ schema_version: SCHEMA_VERSION, runs: [], closed_pulls: [], archive_due_at: null });
}

const KEPT_MS = 30 * DAY_MS;

function endedAt({ pull, finished_at, started_at }: Run): number {
  return Math.max(Date.parse(finished_at ?? started_at), Date.parse(pull?.closed_at ?? started_at));
}

/** When an ended run belongs in the archive: never while its pull request is open, or it owes sub-issues. */
export function keptUntil(run: Run): number {
  return run.pull?.state === "open" || owesSubIssues(run) ? Infinity : endedAt(run) + KEPT_MS;
}

function noteEnd(queue: Queue, run: Run): void {
  const ended = new Date(endedAt(run)).toISOString();
  if (ended > (queue.last_ended_at ?? "")) queue.last_ended_at = ended;
  if (queue.archive_due_at === undefined || keptUntil(run) === Infinity) return;
  // Rounded up to a UTC day, so that the runs are scanned once a day at most.
  const due = new Date((Math.floor(keptUntil(run) / DAY_MS) + 1) * DAY_MS).toISOString();
  if (queue.archive_due_at === null || due < queue.archive_due_at) queue.archive_due_at = due;
}

export function trackClosed(queue: Queue, { number, state }: { number: number; state: string }): void {
  if (queue.closed_pulls === undefined) return;
  const others = queue.closed_pulls.filter((other) => other !== number);
  queue.closed_pulls = state === "closed" ? [...others, number].sort((a, b) => a - b) : others;
}

function trackPull(queue: Queue, { issue_id, pull }: Run): void {
  if (pull) trackClosed(queue, pull);
  const earlier = queue.pulls.find((entry) => entry.issue_id === issue_id);
  queue.pulls = queue.pulls.filter((entry) => entry !== earlier);
  if (pull?.state === "open") queue.pulls.push({ ...earlier, issue_id, number: pull.number });
  queue.pulls.sort((a, b) => a.number - b.number);
}

function trackOwed(queue: Queue, key: "owed_updates" | "owed_splits", id: string, owes: boolean): void {
  const owed = [...(queue[key] ?? []).filter((other) => other !== id), ...(owes ? [id] : [])];
  if (owed.length > 0) queue[key] = owed.sort();
  else delete queue[key];
}

/** Updates the queue's entries for a run and its pull request. */
export function trackRun(queue: Queue, run: Run): void {
  trackPull(queue, run);
  trackOwed(queue, "owed_updates", run.issue_id, owesUpdates(run));
  trackOwed(queue, "owed_splits", run.issue_id, owesSubIssues(run));
  const { issue_id, status, started_at, next_retry_at } = run;
  const earlier = queue.runs.find((entry) => entry.issue_id === issue_id);
  queue.runs = queue.runs.filter((entry) => entry !== earlier);
  if (hasEnded(status)) return noteEnd(queue, run);
  const lease_expires_at = run.lease?.expires_at ?? null;
  const entry: QueueEntry = { ...earlier, issue_id, status, started_at, next_retry_at, lease_expires_at };
  if (run.priority === "normal") delete entry.priority;
  else entry.priority = run.priority;
  if (run.blocked_by.length === 0) delete entry.blocked_by;
  else entry.blocked_by = run.blocked_by;
  queue.runs.push(entry);
  queue.runs.sort((a, b) => a.started_at.localeCompare(b.started_at) || a.issue_id.localeCompare(b.issue_id));
}

const dayOf = (now: Date) => now.toISOString().slice(0, 10);

export function spentToday(queue: Queue, now: Date): number {
  return queue.spent?.day === dayOf(now) ? queue.spent.cost_usd : 0;
}

export function addToDay(queue: Queue, costUsd: number, now: Date): void {
  if (costUsd > 0) queue.spent = { ...queue.spent, day: dayOf(now), cost_usd: spentToday(queue, now) + costUsd };
}

export function holdsSlot(entry: QueueEntry, now: Date): boolean {
  return entry.lease_expires_at !== null && !hasExpired(entry.lease_expires_at, now);
}

export interface QueueLimits {
  max_concurrent: number;
  max_usd_per_day: number;
}

/** Why a run has to wait in the queue. */
export interface Hold {
  cause: "slot" | "daily_budget" | "outage";
  message: string;
}

export function dailyBudgetHold(limitUsd: number): Hold {
  const message = `Today's runs have spent budget.max_usd_per_day ($${limitUsd}). This one goes on by itself tomorrow (UTC).`;
  return { cause: "daily_budget", message };
}

export function outageHold(cause: string): Hold {
  return {
    cause: "outage",
    message: `The queue is paused until a model provider is back; no attempt is used. ${cause}`,
  };
}

/** Why a run cannot start now, or null when it can. */
export function findHold(id: string, queue: Queue, limits: QueueLimits, now: Date): Hold | null {
  if (spentToday(queue, now) >= limits.max_usd_per_day) return dailyBudgetHold(limits.max_usd_per_day);
  if (queue.outage && queue.outage.probe !== id) return outageHold(queue.outage.message);
  return slotHold(id, queue, limits, now);
}

export function slotHold(id: string, queue: Queue, limits: QueueLimits, now: Date): Hold | null {
  const others = queue.runs.filter((entry) => entry.issue_id !== id && holdsSlot(entry, now));
  if (others.length < limits.max_concurrent) return null;
  const message = `All slots are in use (server.max_concurrent is ${limits.max_concurrent}). This run starts when one is free.`;
  return { cause: "slot", message };
}

/** Whether the run waits only for a free slot. */
export function isDue(entry: QueueEntry, now: Date): boolean {
  if (holdsSlot(entry, now) || entry.blocked_by) return false;
  if (entry.status === "retrying") return entry.next_retry_at === null || hasExpired(entry.next_retry_at, now);
  return entry.status === "queued";
}

/** In the order in which they start: by priority, and then oldest first. */
export function dueRuns(queue: Queue, now: Date): QueueEntry[] {
  return queue.runs.filter((entry) => isDue(entry, now)).sort(byPriority);
}

const LONGEST_OUTAGE_MS = DAY_MS;

export function beginOutage(queue: Queue, role: string, message: string, now: Date): void {
  const since = queue.outage?.role === role ? queue.outage.since : now.toISOString();
  queue.outage = { ...queue.outage, role, since, message, probe: null };
}

/** Any reply from the role's model, in any run, ends its outage. */
export function endOutage(queue: Queue, role: string, repliedAt: Date): void {
  if (queue.outage?.role === role && repliedAt.getTime() > Date.parse(queue.outage.since)) queue.outage = null;
}

/** After a day, an outage is more likely to be a wrong address, which only a person can correct. */
export function outageLastedTooLong(queue: Queue, role: string, now: Date): boolean {
  return queue.outage?.role === role && now.getTime() - Date.parse(queue.outage.since) > LONGEST_OUTAGE_MS;
}

/**
 * Makes the first due run the probe, unless the last probe is still at work. With no due run, the outage ends. Returns
 * whether the queue changed.
 */
export function chooseProbe(queue: Queue, now: Date, unstartable: string[] = []): boolean {
  const { outage } = queue;
  if (outage === null) return false;
  if (queue.runs.some((entry) => entry.issue_id === outage.probe && holdsSlot(entry, now))) return false;
  const first = dueRuns(queue, now).find((entry) => !unstartable.includes(entry.issue_id));
  if (first?.issue_id === outage.probe) return false;
  queue.outage = first ? { ...outage, probe: first.issue_id } : null;
  return true;
}
