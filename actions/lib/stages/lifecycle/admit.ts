import { randomBytes, randomUUID } from "node:crypto";
import { Failure } from "../../base/failure.js";
import { queueLimits, retryLimits } from "../../config/limits.js";
import { admissionOf, newRun, type Authority, type IssueText } from "../../run/admission.js";
import { newLease } from "../../run/lease.js";
import { holdOn } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { startOrQueue } from "../../run/slots.js";
import { traceFolder } from "../../run/trace.js";
import { enqueue, recordFailure, type Pins } from "../../run/transitions.js";
import { Claim } from "../../state/claim.js";
import type { StateDraft } from "../../state/draft.js";
import type { Host } from "../host/host.js";
import { isFree } from "../host/liveness.js";
import { pinsFor, type Settings } from "../host/settings.js";
import { showWritten } from "./progress.js";

export interface Request {
  issue: IssueText;
  authority: Authority;
  trigger: Run["trigger"];
  /** The login of the person who asks, where an event names one. */
  by?: string;
}

/** A run, and this job's hold on it when there is work to do now. */
export interface Taken {
  run: Run;
  claim: Claim | null;
}

const isByPerson = ({ authority }: Request) => authority === "end_waiting" || authority === "try_again";

export function startOver(draft: StateDraft, request: Request, pins: Pins, earlier: Run | null, now: Date): Run {
  const run = newRun(request.issue, pins, earlier, randomBytes(8).toString("hex"), now);
  run.trigger = request.trigger;
  run.requested_by = request.by ?? run.requested_by;
  if (earlier) {
    run.metrics.interventions = earlier.metrics.interventions + Number(earlier.status !== "succeeded");
    draft.putDocument(`earlier/${earlier.issue_id}/${earlier.trace_id}.json`, earlier);
    draft.remove(traceFolder(earlier.issue_id));
  }
  return run;
}

/** A person who resumes a run has often just changed the config for it. */
export function repin(run: Run, pins: Pins): void {
  Object.assign(run, run.plan === null ? pins : { config_commit: pins.config_commit });
  run.continuations = 0;
}

/** The run that a request leads to, or null when it is to be left as it is. */
async function runFor(host: Host, draft: StateDraft, request: Request, pins: () => Promise<Pins>, now: Date) {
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
export function takeSlot(host: Host, { config }: Settings, draft: StateDraft, run: Run, now: Date): boolean {
  const lease = newLease(host.owner, randomUUID(), now, config.server.stall_timeout_ms);
  if (!startOrQueue(run, lease, draft.queue, queueLimits(config), now)) return false;
  run.workflow = host.workflow ?? run.workflow;
  draft.putRun(run);
  return true;
}

export async function stored(draft: StateDraft, id: string): Promise<Run> {
  const run = (await draft.view.run(id)) ?? (await draft.view.archivedRun(id));
  if (run === null) throw new Failure("state", `There is no run ${id}.`);
  return run;
}

/** Starts or resumes the run that a trusted request asks for. */
export async function admit(host: Host, request: Request, settings: Settings): Promise<Taken> {
  const { id } = request.issue;
  let pins: Promise<Pins> | undefined;
  const { run, queue, changed } = await host.store.write(`${id}: admit`, async (draft) => {
    const now = new Date();
    const due = await runFor(host, draft, request, () => (pins ??= pinsFor(host, settings)), now);
    // A person who asks again, or asks from a terminal, need not wait for a sweep to try the provider.
    const probes = isByPerson(request) && (due?.error_code === "outage" || host.workflow === null);
    if (due && probes && draft.queue.outage) draft.queue.outage.probe = id;
    const changed = due !== null && takeSlot(host, settings, draft, due, now);
    const run = changed ? due : await stored(draft, id);
    return { run, queue: draft.queue, changed };
  });
  if (changed && run.lease) return { run, claim: new Claim(host.store, run, queue) };
  if (changed) await showWritten(host, run);
  return { run, claim: null };
}

/** Accepts a request without working on it, for whoever starts the runs that are due. */
export async function admitToQueue(host: Host, request: Request, settings: Settings): Promise<Run | null> {
  const queued = await host.store.write(`${request.issue.id}: queue`, async (draft) => {
    const now = new Date();
    const run = await runFor(host, draft, request, () => pinsFor(host, settings), now);
    // Whoever has taken the run up since the request was made goes on with it.
    if (run === null || run.lease !== null) return null;
    const hold = holdOn(run.issue_id, draft.queue, queueLimits(settings.config), now);
    enqueue(run, hold?.cause ?? "slot", hold?.message ?? "It starts shortly.", now);
    draft.putRun(run);
    return run;
  });
  if (queued) await showWritten(host, queued);
  return queued;
}

/** Harness's own request to go on with a run, on the text that was pinned for it. */
export function requestToResume({
  issue_id: id,
  issue_number: number,
  issue_url: url,
  title,
  body,
  trigger,
}: Run): Request {
  return { issue: { id, number, url, title, body }, authority: "resume", trigger };
}

/** Records a request that cannot start until a person has mended something, so that the issue says what. */
export async function admitToWait(host: Host, request: Request, settings: Settings, why: Failure): Promise<void> {
  const pins = {
    config_commit: settings.commit,
    base_branch: await host.defaultBranch(),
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
