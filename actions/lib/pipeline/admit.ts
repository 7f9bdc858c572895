import { Failure } from "../base/failure.js";
import { handleCommandComment } from "../features/commands/comment.js";
import { refreshPull } from "../features/follow-up/pull-states.js";
import { handleReview } from "../features/follow-up/requests.js";
import { withdraw } from "../features/queue/amend.js";
import { setBlockers } from "../features/queue/blockers.js";
import { requestOrDefer } from "../features/queue/deferred.js";
import { dispatchDue } from "../features/queue/dispatch.js";
import { namedRequest } from "../features/queue/named.js";
import {
  admitToWait,
  blockersFor,
  isByPerson,
  priorityAskedBy,
  requestToResume,
  requireRun,
  runFor,
  takeSlot,
  type RunRequest,
} from "../features/queue/requests.js";
import { wakeHourlySweep } from "../features/sweep/schedules.js";
import { warmCache } from "../features/sweep/warm-cache.js";
import { hasExpired } from "../run/lease.js";
import { githubRunId } from "../run/names.js";
import type { Run } from "../run/schema.js";
import type { Pins } from "../run/transitions.js";
import type { GitHubHost, Host } from "../runtime/host.js";
import { sendUpdates } from "../runtime/item-updates.js";
import { showNotice, showWritten } from "../runtime/progress.js";
import { pinsFor, requireModels, settingsAt, usableSettings, type Settings } from "../runtime/settings.js";
import { runIdAt } from "../runtime/trackers.js";
import { Claim } from "../state/claim.js";
import type { StateView } from "../state/view.js";
import { hasLabel } from "../trackers/tracker.js";
import type { IssueTarget, WorkflowEvent } from "./event.js";

/** A run, with this job's claim on it if there is work to do now. */
export interface Admitted {
  run: Run;
  claim: Claim | null;
}

/** Starts or resumes the run that a trusted request asks for. */
export async function admit(host: Host, request: RunRequest, settings: Settings): Promise<Admitted> {
  const { id } = request.issue;
  const blockers = await blockersFor(host, request, settings.config);
  let pins: Promise<Pins> | undefined;
  const { run, queue, changed } = await host.store.write(`${id}: admit`, async (draft) => {
    const now = new Date();
    const wanted = await runFor(host, draft, request, () => (pins ??= pinsFor(host.repo, settings)), now);
    if (wanted) {
      wanted.priority = priorityAskedBy(request, settings.config) ?? wanted.priority;
      await setBlockers(host.repo, wanted, blockers, now);
    }
    // During an outage, a person who asks again (or from a terminal) gets to try the provider without waiting for a sweep.
    const triesProvider = isByPerson(request) && (wanted?.error_code === "outage" || host.worker.workflow === null);
    if (wanted && triesProvider && draft.queue.outage) draft.queue.outage.probe = id;
    const changed = wanted !== null && takeSlot(host, settings, draft, wanted, now);
    const run = changed ? wanted : await requireRun(draft, id);
    return { run, queue: draft.queue, changed };
  });
  await wakeHourlySweep(host, queue);
  if (changed && run.lease) return { run, claim: new Claim(host.store, run, queue) };
  if (changed) await showWritten(host, run);
  else if (run.lease === null) await sendUpdates(host, run, settings.config);
  return { run, claim: null };
}

interface AdmittedEvent extends Admitted {
  request: RunRequest;
  settings: Settings;
}

/** Events arrive late and out of order, so this reads the issue again before it cancels anything. True if it did. */
async function withdrawRun(host: GitHubHost, issueNumber: number, removedLabel: string | null): Promise<boolean> {
  const run = await (await host.store.read()).run(githubRunId(issueNumber));
  if (run === null) return false;
  const { config } = await settingsAt(host.repo, run.config_commit);
  // Merging the pull request closes the issue, so this event can record the merge before a sweep does.
  if (removedLabel === null) await refreshPull(host, run);
  const lostOurLabel = removedLabel !== null && hasLabel(config.tracker.github.labels, removedLabel);
  const cause = await host.tracker.whyWithdrawn(run, config.tracker, { needsLabel: lostOurLabel });
  return cause !== null && (await withdraw(host, run.issue_id, cause)) !== null;
}

/** A cancel frees a slot, and a closed issue frees the runs that it blocked. */
async function handleWithdrawal(host: GitHubHost, issueNumber: number, removedLabel: string | null): Promise<void> {
  const wasCancelled = await withdrawRun(host, issueNumber, removedLabel);
  const { runs } = await (await host.store.lastSeen()).queue();
  const wasBlocker = runs.some(({ blocked_by }) => blocked_by?.some(({ id }) => id === githubRunId(issueNumber)));
  if (!wasCancelled && !wasBlocker) return;
  await dispatchDue(host, (await usableSettings(host.repo)).settings.config);
  await wakeHourlySweep(host, await (await host.store.lastSeen()).queue());
}

async function requestOfEvent(host: GitHubHost, event: WorkflowEvent, settings: Settings): Promise<RunRequest | null> {
  const { labels, active_states } = settings.config.tracker.github;
  if (event.kind === "dispatch" && typeof event.target === "string")
    return requestOrDefer(host, settings, event.target, event.sender);
  if (event.kind === "dispatch")
    return { ...(await namedRequest(host, settings, String(event.target), "dispatch")), by: event.sender };
  if (event.kind !== "label") return null;
  const { label, sender, issue } = event;
  if (!hasLabel(labels, label)) host.log.info(`The label "${label}" starts no run; ${labels.join(", ")} does.`);
  else if (!active_states.includes(issue.state)) host.log.info(`${issue.id} is ${issue.state}, so no run starts.`);
  else if (!(await host.tracker.isTrusted(sender)))
    host.log.warn(`${sender} has no write access, so the label starts no run.`);
  else return { issue, authority: "try_again", trigger: "label", by: sender };
  return null;
}

/** Harness's own dispatch only ever continues a run, on the text and the config that were pinned for it. */
async function continueRun(host: GitHubHost, run: Run): Promise<AdmittedEvent> {
  const request = requestToResume(run);
  const settings = await settingsAt(host.repo, run.config_commit);
  return { ...(await admit(host, request, settings)), request, settings };
}

export async function runIdOf(view: StateView, target: IssueTarget): Promise<string> {
  return typeof target === "number" ? githubRunId(target) : ((await runIdAt(view, target)) ?? target);
}

/**
 * The run that Harness itself dispatched, if it did. A dispatch from a terminal carries a person's token,
 * so it is recognised by the slot that was reserved for it.
 */
async function ownDispatchOf(host: GitHubHost, target: IssueTarget, byHarness: boolean): Promise<Run | null> {
  const view = await host.store.read();
  const id = await runIdOf(view, target);
  if (byHarness) return view.run(id);
  const run = await view.readableRun(id);
  return run?.lease?.owner.kind === "reservation" && !hasExpired(run.lease.expires_at, new Date()) ? run : null;
}

async function startRun(host: GitHubHost, event: WorkflowEvent): Promise<AdmittedEvent | null> {
  const { settings, broken } = await usableSettings(host.repo);
  const request = await requestOfEvent(host, event, settings);
  if (broken && request) await admitToWait(host, request, settings, broken);
  if (broken) throw broken;
  if (request === null) return null;

  for (const notice of [...settings.notices, ...requireModels(host, settings.config).notices]) host.log.info(notice);
  try {
    return { ...(await admit(host, request, settings)), request, settings };
  } catch (error) {
    if (error instanceof Failure) await showNotice(host, request.issue.id, error.message);
    throw error;
  }
}

/** Decides what an event means. Only a writer's label, command, review or dispatch leads to a run, and so to a model call. */
export async function admitEvent(host: GitHubHost, event: WorkflowEvent): Promise<AdmittedEvent | null> {
  switch (event.kind) {
    case "label":
      return startRun(host, event);
    case "other":
      host.log.info(`The event "${event.name}" starts no run.`);
      return null;
    case "warm":
      await warmCache(host);
      return null;
    case "withdrawal":
      await handleWithdrawal(host, event.issueNumber, event.removedLabel);
      return null;
    case "dispatch": {
      const run = await ownDispatchOf(host, event.target, event.byHarness);
      return run ? continueRun(host, run) : startRun(host, event);
    }
    case "command": {
      const run = await handleCommandComment(host, { number: event.issueNumber, isPull: event.onPull }, event.command);
      return run && continueRun(host, run);
    }
    case "review": {
      const run = await handleReview(host, event.pullNumber, event.review);
      return run && continueRun(host, run);
    }
  }
}
