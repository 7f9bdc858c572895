import { createHash, randomBytes, randomUUID } from "node:crypto";
import { Failure } from "../../base/failure.js";
import { queueLimits, retryLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import { canBeBlocked, holdBlocked } from "../../run/blocking.js";
import { inheritedFollow } from "../../run/follow-up.js";
import { newLease } from "../../run/lease.js";
import { pullBranch } from "../../run/names.js";
import { priorityOfIssue, type Priority } from "../../run/priority.js";
import { findHold } from "../../run/queue.js";
import { runSchema, SCHEMA_VERSION, type Run } from "../../run/schema.js";
import { startOrQueue } from "../../run/slots.js";
import { isSplit } from "../../run/split.js";
import { traceFolder } from "../../run/trace.js";
import { awaitsCommand, enqueue, isAtWork, recordFailure, type Pins } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { isFree } from "../../runtime/liveness.js";
import { showWritten } from "../../runtime/progress.js";
import { pinsFor, type Settings } from "../../runtime/settings.js";
import { trackerOf, type TrackerHost } from "../../runtime/trackers.js";
import type { StateDraft } from "../../state/draft.js";
import type { Blocker, Issue } from "../../trackers/tracker.js";
import { earlierOf } from "../earlier-work.js";
import { readBlockers, setBlockers } from "./blockers.js";

/** How much a request may do to a run that exists. Each level includes the ones before it. Any can start a first run. */
const AUTHORITIES = [
  // Go on with a run that is queued, or whose retry is due.
  "resume",
  // Start over if the issue was edited while no run was at work on it.
  "adopt_edits",
  // Go on with a run that waits because of a fault.
  "end_waiting",
  // Restart a run that failed or was cancelled. A person's label or dispatch has this level.
  "try_again",
] as const;
type Authority = (typeof AUTHORITIES)[number];

export interface IssueText {
  id: string;
  number: number | null;
  url: string | null;
  file?: string;
  title: string;
  body: string;
}

export interface RunRequest {
  /** As the tracker has it, or only the text that a run pinned. */
  issue: Issue | IssueText;
  authority: Authority;
  trigger: Run["trigger"];
  /** The login of the person who asks, where an event names one. */
  by?: string;
}

export const isByPerson = ({ authority }: RunRequest) => authority === "end_waiting" || authority === "try_again";

export function priorityAskedBy({ issue }: RunRequest, config: Config): Priority | undefined {
  return "labels" in issue ? priorityOfIssue(issue, config.server.priority_labels) : undefined;
}

/** What blocks the issue of a request. Null leaves the run with the blockers that it has. */
export async function blockersFor(host: Host, request: RunRequest, config: Config): Promise<Blocker[] | null> {
  const { issue, authority } = request;
  if (authority !== "resume" && "labels" in issue) {
    const ref = { issue_id: issue.id, issue_url: issue.url, issue_file: issue.file };
    // A person who asks again is not held up by what the tracker said before it went down.
    return (await readBlockers(host, config, ref, issue)) ?? (authority === "try_again" ? [] : null);
  }
  // A run that goes on is asked about only as it leaves the queue, unless that was done to reserve its slot.
  const view = await host.store.lastSeen();
  const run = await view.readableRun(issue.id);
  if (run?.status !== "queued" || run.lease !== null || !canBeBlocked(run)) return null;
  const hold = findHold(issue.id, await view.queue(), queueLimits(config), new Date());
  return hold ? null : readBlockers(host, config, run);
}

/** Ignores line endings and outer whitespace, which differ between editors and do not count as an edit. */
export function contentHash({ title, body }: Pick<IssueText, "title" | "body">): string {
  const parts = [title, body].map((text) => text.replaceAll("\r\n", "\n").trim());
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** The `content_hash` of an imported run whose issue Harness has not read. It matches no real text. */
export const UNKNOWN_TEXT = "";

/**
 * Returns `edited`, the issue's current text if a trusted person changed it. Throws for an imported run that would
 * otherwise have no text to start from.
 */
export function requireText(run: Run, edited: IssueText | null): IssueText | null {
  if (edited !== null || run.content_hash !== UNKNOWN_TEXT) return edited;
  const remedy = run.issue_number === null ? "Name its file" : "Apply the label to its issue, or name it";
  throw new Failure("config", `${run.issue_id} was imported without its text. ${remedy} to \`harness run\`.`);
}

type Admission = "start" | "resume" | "leave";

export function admissionOf(run: Run | null, issue: IssueText, authority: Authority, now: Date): Admission {
  const may = (level: Authority) => AUTHORITIES.indexOf(authority) >= AUTHORITIES.indexOf(level);
  if (run === null) return "start";
  // An imported run without text cannot be resumed, and an edit to it cannot be detected.
  if (run.content_hash === UNKNOWN_TEXT) return run.status !== "succeeded" && may("try_again") ? "start" : "leave";
  // People edit a split issue to keep track of its parts, which must not have the whole done again.
  if (isSplit(run) && !may("try_again")) return "leave";
  const hash = contentHash(issue);
  // An edit during a run is reported and left to a person, since starting over would throw the work away.
  const isLeftToPerson = isAtWork(run.status) || run.edit_hash === hash;
  if (run.content_hash !== hash && may(isLeftToPerson ? "end_waiting" : "adopt_edits")) return "start";
  switch (run.status) {
    case "succeeded":
      return "leave";
    case "failed":
      return may("try_again") ? "start" : "leave";
    case "cancelled":
      return may("try_again") ? "resume" : "leave";
    case "waiting":
      return may("end_waiting") && !awaitsCommand(run) ? "resume" : "leave";
    case "retrying":
      return may("end_waiting") || Date.parse(run.next_retry_at ?? "") <= now.getTime() ? "resume" : "leave";
    default:
      return "resume";
  }
}

/** A new run inherits the earlier run's comment, requester, commands and right to the branch. */
export function newRun(issue: IssueText, pins: Pins, earlier: Run | null, traceId: string, now: Date): Run {
  return runSchema.parse({
    schema_version: SCHEMA_VERSION,
    issue_id: issue.id,
    issue_number: issue.number,
    issue_url: issue.url,
    issue_file: issue.file,
    title: issue.title,
    body: issue.body,
    content_hash: contentHash(issue),
    status: "queued",
    phase: "planning",
    attempt: 1,
    lease: null,
    error: null,
    next_retry_at: null,
    started_at: now.toISOString(),
    finished_at: null,
    trace_id: traceId,
    branch: pullBranch(issue.id),
    pr_url: null,
    pull: earlier?.pull?.state === "open" ? earlier.pull : null,
    follow: earlier ? inheritedFollow(earlier) : undefined,
    comment_id: earlier?.comment_id,
    outbox: earlier?.outbox,
    published_commits: earlier?.published_commits,
    requested_by: earlier?.requested_by,
    commands: earlier?.commands,
    priority: earlier?.priority,
    ...pins,
    tasks: [],
    review_count: 0,
    review_passed: false,
    review_feedback: [],
    review_history: [],
    usage: {},
  });
}

export function startOver(draft: StateDraft, request: RunRequest, pins: Pins, earlier: Run | null, now: Date): Run {
  const run = newRun(request.issue, pins, earlier, randomBytes(8).toString("hex"), now);
  run.trigger = request.trigger;
  run.requested_by = request.by ?? run.requested_by;
  if (earlier) {
    run.metrics.interventions = earlier.metrics.interventions + Number(earlier.status !== "succeeded");
    if (earlier.status === "failed" || earlier.error_code === "disputed") run.earlier = earlierOf(earlier);
    draft.putDocument(`earlier/${earlier.issue_id}/${earlier.trace_id}.json`, earlier);
    draft.remove(traceFolder(earlier.issue_id));
  }
  return run;
}

/**
 * Moves a resumed run to the current config, which the person has often just changed for it. The base moves too, unless
 * there is already a plan.
 */
export function repin(run: Run, pins: Pins): void {
  Object.assign(run, run.plan === null ? pins : { config_commit: pins.config_commit });
  run.continuations = 0;
}

/** The run to start or resume for a request, or null when the request changes nothing. */
export async function runFor(
  host: Pick<Host, "worker" | "github">,
  draft: StateDraft,
  request: RunRequest,
  pins: () => Promise<Pins>,
  now: Date,
) {
  const current = await draft.view.run(request.issue.id);
  const earlier = current ?? (await draft.view.archivedRun(request.issue.id));
  const admission = admissionOf(earlier, request.issue, request.authority, now);
  // An archived run's work is gone, so there is nothing to resume.
  if (admission === "start" || (admission === "resume" && current === null))
    return startOver(draft, request, await pins(), earlier, now);
  if (admission === "leave" || earlier === null || !(await isFree(host, earlier.lease))) return null;
  if (isByPerson(request) && ["waiting", "cancelled", "queued"].includes(earlier.status)) repin(earlier, await pins());
  if (earlier.status === "waiting" || earlier.status === "cancelled") earlier.metrics.interventions += 1;
  if (earlier.status === "cancelled") earlier.trigger = request.trigger;
  return earlier;
}

/** Takes the lease on a run, or queues the run when no slot or budget is free. False when nothing changed. */
export function takeSlot(
  host: Pick<Host, "worker">,
  { config }: Settings,
  draft: StateDraft,
  run: Run,
  now: Date,
): boolean {
  const lease = newLease(host.worker.owner, randomUUID(), now, config.server.stall_timeout_ms);
  if (!startOrQueue(run, lease, draft.queue, queueLimits(config), now)) return false;
  run.workflow = host.worker.workflow ?? run.workflow;
  draft.putRun(run);
  return true;
}

export async function requireRun(draft: StateDraft, id: string): Promise<Run> {
  const run = await draft.view.runOrArchived(id);
  if (run === null) throw new Failure("state", `There is no run ${id}.`);
  return run;
}

/** Queues a run, with the reason why it waits. */
export function queueRun(draft: StateDraft, run: Run, config: Config, now: Date): void {
  const hold = findHold(run.issue_id, draft.queue, queueLimits(config), now);
  if (run.blocked_by.length > 0) holdBlocked(run, draft.queue, now);
  else enqueue(run, hold?.cause ?? "slot", hold?.message ?? "It starts shortly.", now);
  draft.putRun(run);
}

/** Queues a request without working on it. The run starts when due runs are next dispatched. */
export async function admitToQueue(host: Host, request: RunRequest, settings: Settings): Promise<Run | null> {
  const { config } = settings;
  const blockers = await blockersFor(host, request, config);
  const queued = await host.store.write(`${request.issue.id}: queue`, async (draft) => {
    const now = new Date();
    const run = await runFor(host, draft, request, () => pinsFor(host.repo, settings), now);
    // If a worker has claimed the run since the request was made, that worker keeps it.
    if (run === null || run.lease !== null) return null;
    run.priority = priorityAskedBy(request, config) ?? run.priority;
    await setBlockers(host.repo, run, blockers, now);
    queueRun(draft, run, config, now);
    return run;
  });
  if (queued) await showWritten(host, queued);
  return queued;
}

/** Harness's own request to resume a run, with the issue text that the run pinned. */
export function requestToResume(run: Run): RunRequest {
  const { issue_id: id, issue_number: number, issue_url: url, issue_file: file, title, body, trigger } = run;
  return { issue: { id, number, url, file, title, body }, authority: "resume", trigger };
}

/** Records a run as waiting for a person to fix something, so that the issue shows what to fix. */
export async function admitToWait(host: Host, request: RunRequest, settings: Settings, why: Failure): Promise<void> {
  const pins = {
    config_commit: settings.commit,
    base_branch: await host.repo.defaultBranch(),
    base_commit: settings.commit,
  };
  const waiting = await host.store.write(`${request.issue.id}: wait`, async (draft) => {
    const now = new Date();
    const run = await runFor(host, draft, request, () => Promise.resolve(pins), now);
    if (run === null) return null;
    enqueue(run, "slot", why.message, now);
    recordFailure(run, why, retryLimits(settings.config), now);
    draft.putRun(run);
    return run;
  });
  if (waiting) await showWritten(host, waiting);
}

async function requestOfLabelled(
  host: TrackerHost & Pick<Host, "log">,
  issue: Issue,
  run: Run | null,
  config: Config,
  authority: Authority,
) {
  const request: RunRequest = { issue, authority, trigger: "label" };
  const isUnchanged = run?.content_hash === contentHash(issue);
  const hasStopped = run !== null && ["waiting", "failed", "cancelled"].includes(run.status);
  if (isUnchanged && !hasStopped) return request;

  const tracker = await trackerOf(host, config, issue.id);
  let problem: string | undefined;
  const labelledAt = await tracker.vouchedAt(issue, config.tracker, (said) => (problem = said));
  if (labelledAt === null) {
    if (run === null && problem) host.log.warn(`${issue.id} is skipped. ${problem}`);
    else if (run === null) host.log.info(`${issue.id} is skipped: no trusted person labelled it as it now reads.`);
    return run && { ...requestToResume(run), authority };
  }
  // A label applied after the run stopped is a request to try again, whose event was lost.
  const asksAgain = hasStopped && labelledAt.getTime() > Date.parse(run.status_changed_at ?? "");
  return asksAgain ? { ...request, authority: "try_again" as const } : request;
}

/**
 * Makes a request for each labelled issue that passes the same trust check as a label event: someone with write access
 * applied the label, and a trusted person saw or wrote the current text. After an edit by anyone else, the run keeps
 * the text that it pinned.
 */
export async function readyRequests(
  host: TrackerHost & Pick<Host, "store" | "log">,
  labelled: Issue[],
  config: Config,
  authority: Authority,
) {
  const view = await host.store.read();
  const ready: { request: RunRequest; run: Run | null }[] = [];
  for (const issue of labelled) {
    try {
      const run = await view.runOrArchived(issue.id);
      const request = await requestOfLabelled(host, issue, run, config, authority);
      if (request) ready.push({ request, run });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`${issue.id} is skipped. ${error.message}`);
    }
  }
  return ready;
}
