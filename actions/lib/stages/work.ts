import { configFor, projectOf } from "../config/projects.js";
import type { Run } from "../run/schema.js";
import { LeaseLost, type Claim } from "../state/claim.js";
import { execute } from "./execute.js";
import { finishFollowUp } from "./follow/finish.js";
import { startFollowUp } from "./follow/start.js";
import type { Host } from "./host/host.js";
import { settingsAt } from "./host/settings.js";
import { Job } from "./job/job.js";
import { setAside } from "./job/set-aside.js";
import { fetchWork } from "./job/work-branch.js";
import { plan } from "./plan.js";
import { reconcile } from "./reconcile.js";
import { review } from "./review.js";
import { STAGE_OF, type Stage } from "./stage.js";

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
