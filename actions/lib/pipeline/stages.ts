import { waitUntil } from "../base/waits.js";
import { configFor, projectOf } from "../config/projects.js";
import { finishFollowUp } from "../features/follow-up/finish.js";
import { startFollowUp } from "../features/follow-up/start.js";
import { stored, takeSlot, type Request } from "../features/queue/requests.js";
import { canInherit, canTake } from "../run/lease.js";
import type { Owner, Phase, Run } from "../run/schema.js";
import { awaitsCommand, hasEnded, isAtWork } from "../run/transitions.js";
import type { Host } from "../runtime/host.js";
import { fetchWork, Job } from "../runtime/run-writer.js";
import { settingsAt, type Settings } from "../runtime/settings.js";
import { Claim, LeaseLost } from "../state/claim.js";
import { admit, type Taken } from "./admit.js";
import { execute } from "./execute.js";
import { plan } from "./plan.js";
import { reconcile } from "./reconcile.js";
import { review } from "./review.js";
import { setAside } from "./stop.js";

export const STAGES = ["plan", "execute", "review", "reconcile"] as const;
export type Stage = (typeof STAGES)[number];

export const STAGE_OF: Record<Phase, Stage | null> = {
  planning: "plan",
  executing: "execute",
  fixing: "execute",
  reviewing: "review",
  reconciling: "reconcile",
  done: null,
};

/** "Re-run failed jobs" starts at the job that failed, with no plan job before it to resume the run. */
function isRerunOf(owner: Owner, earlier: Owner | null): boolean {
  if (owner.kind !== "workflow" || earlier?.kind !== "workflow") return false;
  return earlier.run_id === owner.run_id && earlier.attempt < owner.attempt;
}

export function isDue(run: Run, stage: Stage, owner: Owner): boolean {
  if (STAGE_OF[run.phase] !== stage || hasEnded(run.status) || !canTake(run.lease, owner, new Date())) return false;
  return isAtWork(run.status) || (isRerunOf(owner, run.last_owner) && !awaitsCommand(run));
}

const RUN_STAGE: Record<Stage, (job: Job) => Promise<void>> = { plan, execute, review, reconcile };

/** A follow-up has its plan and its pull request already, and is written and reviewed like any other work. */
const FOLLOW_UP_STAGE: typeof RUN_STAGE = {
  ...RUN_STAGE,
  plan: startFollowUp,
  reconcile: finishFollowUp,
};

async function runStages(job: Job, only: Stage | "all"): Promise<void> {
  await fetchWork(job.host, job.run);
  await job.memory.restore();
  if (only === "all" || only === "plan") await job.show();
  for (let due = STAGE_OF[job.run.phase]; due && (only === "all" || only === due); due = STAGE_OF[job.run.phase]) {
    job.signal.throwIfAborted();
    await (job.run.follow.current ? FOLLOW_UP_STAGE : RUN_STAGE)[due](job);
    if (!job.claim.held) return;
    await job.show();
    if (only !== "all") return;
  }
}

/** Does one stage of a claimed run, or all that remain. A failure ends up in the run, which is returned. */
export async function work(host: Host, claim: Claim, only: Stage | "all"): Promise<Run> {
  const { config } = await settingsAt(host, claim.run.config_commit);
  const project = projectOf(config.projects, claim.run)?.name ?? null;
  if (claim.run.plan === null) claim.defer((run) => void (run.project = project));
  const job = new Job(host, claim, configFor(config, claim.run));
  try {
    await runStages(job, only).catch((error: unknown) => setAside(job, job.signal.aborted ? job.signal.reason : error));
    return job.run;
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
    host.log.warn(error.message);
    return (await (await host.store.read()).run(job.run.issue_id)) ?? job.run;
  } finally {
    await job.close();
  }
}

async function claimStage(host: Host, seen: Run, stage: Stage): Promise<Claim | null> {
  const id = seen.issue_id;
  const settings = await settingsAt(host, seen.config_commit);
  if (isAtWork(seen.status) && canInherit(seen.lease, host.owner, new Date(), settings.config.server.stall_timeout_ms))
    return Claim.inherit(host.store, seen, await (await host.store.lastSeen()).queue());

  const { run, queue, taken } = await host.store.writeOnLatest(`${id}: claim ${stage}`, async (draft) => {
    const run = await stored(draft, id);
    const taken = isDue(run, stage, host.owner) && takeSlot(host, settings, draft, run, new Date());
    return { run, queue: draft.queue, taken };
  });
  return taken && run.lease !== null ? new Claim(host.store, run, queue) : null;
}

/** Does a stage of a run that a workflow has under way. With nothing due it answers null, and fetches no code. */
export async function takeStage(host: Host, seen: Run, stage: Stage): Promise<Run | null> {
  if (!isDue(seen, stage, host.owner)) return null;
  const claim = await claimStage(host, seen, stage);
  if (claim === null) return null;

  return work(host, claim, stage);
}

/** Takes an admitted run as far as it goes in this process: through every stage, and through its retries. */
export async function drive(host: Host, taken: Taken, request: Request, settings: Settings): Promise<Run> {
  while (taken.claim) {
    const run = await work(host, taken.claim, "all");
    // A follow-up that has just failed still has to say so.
    if (run.follow.current?.failure && isAtWork(run.status) && taken.claim.held && !host.signal.aborted) continue;
    if (run.next_retry_at === null) return run;
    const delay = Math.max(0, Date.parse(run.next_retry_at) - Date.now());
    host.log.warn(
      `${run.issue_id}: attempt ${run.attempt} failed; the next starts in ${Math.ceil(delay / 1000)} s. ${run.error}`,
    );
    await waitUntil(run.next_retry_at, host.signal);
    if (host.signal.aborted) return run;
    taken = await admit(host, { ...request, authority: "resume" }, settings);
  }
  return taken.run;
}
