import { Failure, REMEDY_BY_CODE, type FailureCode } from "../base/failure.js";
import { clip } from "../base/text.js";
import type { FollowRequest } from "./follow-up-schema.js";
import { closeFollowUp, followUpOf, openFollowUp, pullFromUrl, type FollowUpEnding } from "./follow-up.js";
import type { Lease, Phase, Run, Status } from "./schema.js";

const LONGEST_ERROR = 8000;
const MAX_CONTINUATIONS = 20;
const AT_WORK: Status[] = ["running", "reviewing"];
const STOPPED: Status[] = ["queued", "retrying", "waiting", "failed", "cancelled"];

const NEXT_STATUSES: Record<Status, Status[]> = {
  queued: [...AT_WORK, ...STOPPED],
  running: [...AT_WORK, ...STOPPED, "succeeded"],
  reviewing: [...AT_WORK, ...STOPPED],
  retrying: ["queued", "cancelled"],
  waiting: ["queued", "cancelled"],
  cancelled: ["queued"],
  succeeded: [],
  // Only when a person amends a criterion.
  failed: ["queued"],
};

/** The commits and the branch that are fixed when a run starts. */
export type Pins = Pick<Run, "config_commit" | "base_branch" | "base_commit">;

export interface RetryLimits {
  max_retries: number;
  retry_backoff_ms: number;
  max_backoff_ms: number;
}

/** The wait after attempt number `attempt` has failed. */
export function retryDelay(attempt: number, limits: RetryLimits): number {
  return Math.min(limits.retry_backoff_ms * 2 ** (attempt - 1), limits.max_backoff_ms);
}

export function addNotice(run: Run, notice: string): void {
  if (!run.notices.includes(notice)) run.notices.push(notice);
}

/** Adds or removes a notice, for a fact that can stop being true. */
export function setNotice(run: Run, notice: string, holds: boolean): void {
  if (holds) addNotice(run, notice);
  else run.notices = run.notices.filter((other) => other !== notice);
}

export function hasEnded(status: Status): boolean {
  return status === "succeeded" || status === "failed" || status === "cancelled";
}

export function isAtWork(status: Status): boolean {
  return AT_WORK.includes(status);
}

/** Every change of status passes through here. Only a run at work keeps its lease. */
function changeStatus(run: Run, status: Status, now: Date, why?: { code: string; message: string }): void {
  // A run that was asked to pause must not start again by itself, whatever the reason that its job stopped.
  if (run.pause && (status === "queued" || status === "retrying")) return pause(run, run.pause.by, now);
  // A follow-up starts from `succeeded` and returns there, whatever its outcome.
  const isFollowing = run.follow.current !== null && [run.status, status].includes("succeeded");
  if (!isFollowing && !NEXT_STATUSES[run.status].includes(status))
    throw new Error(`${run.issue_id} cannot go from ${run.status} to ${status}`);
  if (run.status !== status) run.status_changed_at = now.toISOString();
  run.status = status;
  run.error = why ? clip(why.message, LONGEST_ERROR) : null;
  run.error_code = why?.code ?? null;
  run.next_retry_at = null;
  if (isAtWork(status)) run.patch = null;
  run.finished_at = hasEnded(status) ? now.toISOString() : null;
  if (isAtWork(status)) return;
  run.lease = null;
  run.pause = null;
  endRounds(run);
}

function endRounds(run: Run): void {
  for (const task of run.tasks) if (task.status === "in_progress") task.status = "pending";
}

export function addMilestone(run: Run, name: string, now: Date): void {
  run.milestones.push({ name, at: now.toISOString() });
}

export function enterPhase(run: Run, phase: Exclude<Phase, "done">, now: Date): void {
  if (run.phase !== phase) addMilestone(run, run.phase, now);
  run.phase = phase;
  changeStatus(run, phase === "reviewing" ? "reviewing" : "running", now);
}

/** The rounds under way have stopped, and `phase` is due next. A run that is not at work keeps its status. */
export function returnTo(run: Run, phase: Exclude<Phase, "done">, now: Date): void {
  endRounds(run);
  if (isAtWork(run.status)) enterPhase(run, phase, now);
  else run.phase = phase;
}

type QueueCause = "slot" | "continuing" | "dispatched" | "interrupted" | "outage" | "daily_budget" | "blocked";

/** Queues the run to go on from its last checkpoint. For a run that is retrying, this starts the next attempt. */
export function enqueue(run: Run, cause: QueueCause, message: string, now: Date): void {
  if (run.status === "retrying") run.attempt += 1;
  changeStatus(run, "queued", now, { code: cause, message });
}

export function awaitPerson(run: Run, why: { code: FailureCode; message: string }, now: Date): void {
  changeStatus(run, "waiting", now, why);
}

export function pausedBy(by: string): Failure {
  return new Failure("paused", `Paused by ${by}.`);
}

export function pause(run: Run, by: string, now: Date): void {
  // Going through the queue counts the failed attempt, as would have happened without the pause.
  if (run.status === "retrying") enqueue(run, "slot", "Pausing.", now);
  changeStatus(run, "waiting", now, pausedBy(by));
}

export function startWork(run: Run, lease: Lease, now: Date): void {
  if (run.phase === "done") throw new Error(`${run.issue_id} has no work left`);
  if (!isAtWork(run.status)) enqueue(run, "slot", "Starting.", now);
  enterPhase(run, run.phase, now);
  run.lease = lease;
  run.last_owner = lease.owner;
}

export function recordFailure(
  run: Run,
  why: { code: FailureCode; message: string; isFinal?: boolean },
  limits: RetryLimits,
  now: Date,
): void {
  // The pause was taken back while its job was stopping.
  if (why.code === "paused" && run.pause === null) return continueLater(run, limits, now);
  const remedy = REMEDY_BY_CODE[why.code];
  if (remedy === "person") return changeStatus(run, "waiting", now, why);
  if (remedy === "end" || why.isFinal || run.attempt > limits.max_retries)
    return run.follow.current ? failFollowUp(run, why, now) : changeStatus(run, "failed", now, why);
  changeStatus(run, "retrying", now, why);
  if (run.status === "retrying")
    run.next_retry_at = new Date(now.getTime() + retryDelay(run.attempt, limits)).toISOString();
}

export function cancel(run: Run, message: string, now: Date): void {
  if (run.follow.current) return endFollowUp(run, { outcome: "cancelled", detail: message }, now);
  changeStatus(run, "cancelled", now, { code: "cancelled", message });
}

export function succeed(run: Run, prUrl: string | null, now: Date): void {
  changeStatus(run, "succeeded", now);
  addMilestone(run, run.phase, now);
  run.phase = "done";
  run.pr_url = prUrl;
  run.pull = pullFromUrl(prUrl);
  requestFollowUp(run, [], now);
}

/** A run that has succeeded goes back to work at once. A busy run keeps the requests until it succeeds. */
export function requestFollowUp(run: Run, requests: FollowRequest[], now: Date): void {
  run.follow.requests.push(...requests);
  if (run.status !== "succeeded" || run.follow.requests.length === 0) return;
  openFollowUp(run);
  enqueue(run, "slot", "It follows up on its pull request shortly.", now);
}

export function endFollowUp(run: Run, ending: FollowUpEnding, now: Date): void {
  changeStatus(run, "succeeded", now);
  closeFollowUp(run, followUpOf(run), ending, now);
  requestFollowUp(run, [], now);
}

/**
 * Sends the run to the reconcile stage, which reports the failure to whoever asked. If that also fails for good, the
 * follow-up ends, and only the progress comment shows the failure.
 */
function failFollowUp(run: Run, { code, message }: { code: FailureCode; message: string }, now: Date): void {
  const followUp = followUpOf(run);
  if (followUp.failure !== null || followUp.pushed)
    return endFollowUp(run, { outcome: "failed", detail: followUp.failure ?? message }, now);
  followUp.failure = clip(message, LONGEST_ERROR);
  run.attempt = 1;
  // A failure with the remedy "end" comes from a job that is still running, so the same workflow run can report it.
  if (REMEDY_BY_CODE[code] === "end" && isAtWork(run.status)) return enterPhase(run, "reconciling", now);
  run.phase = "reconciling";
  enqueue(run, "slot", "The follow-up failed, and will say so shortly.", now);
}

/** The workflow run ended with work left. The run goes on in a new one without using an attempt, up to a limit. */
export function continueLater(run: Run, limits: RetryLimits, now: Date): void {
  if (++run.continuations <= MAX_CONTINUATIONS)
    return enqueue(run, "continuing", "It goes on in a new workflow run.", now);
  const message =
    `The run is not done after ${MAX_CONTINUATIONS} workflow runs. Check that the workflow has every stage, and that ` +
    "its time limit is longer than setup, CI and one round, then start the run again.";
  recordFailure(run, { code: "setting", message }, limits, now);
}

export function waitsFor(run: Run, code: "question" | "approval" | "paused"): boolean {
  return run.status === "waiting" && run.error_code === code;
}

/** Nothing has failed, but the run goes on only after a command or an edit of its issue. */
export function awaitsCommand(run: Run): boolean {
  return waitsFor(run, "question") || waitsFor(run, "approval") || waitsFor(run, "paused");
}

export const plannedAt = (run: Run) => run.milestones.findLast(({ name }) => name === "plan")?.at;

export function headOf(run: Run): string {
  return run.head_commit ?? run.base_commit;
}
