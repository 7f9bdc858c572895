import { Failure } from "../base/failure.js";
import { planText, questionsText } from "../report/progress.js";
import { enterPhase } from "../run/transitions.js";
import { chooseProfile } from "./briefing/profile.js";
import type { Job } from "./job/job.js";
import { analyse } from "./planning/analyse.js";
import { requireSetup } from "./planning/base-commands.js";
import { pinLinkedLogs } from "./planning/linked-logs.js";
import { makePlan } from "./planning/make-plan.js";
import { ownTip } from "./publish/pull-branch.js";
import { outsideProgram } from "./rounds/inner-harness.js";

function requireGo({ run: { analysis } }: Job): void {
  if (analysis?.go === false) throw new Failure("question", questionsText(analysis));
}

/** The plan stage: analysis, profile, plan and approval. Each is saved, so a resumed run does only what is left. */
export async function plan(job: Job): Promise<void> {
  if (job.run.plan === null) {
    requireGo(job);
    // What would stop the run anyway is found before a model is paid.
    await ownTip(job.host.branches, job.run);
    await requireSetup(job);
    await outsideProgram(job);
    await pinLinkedLogs(job);
    if (job.run.analysis === null && job.config.agents.analyst.enabled) await analyse(job);
    requireGo(job);

    const profile = await chooseProfile(job);
    job.run.profile = profile;
    job.claim.defer((run) => void (run.profile = profile));
    await makePlan(job);
  }
  if (job.run.phase !== "planning") return;
  if (job.config.plan.approval === "required" && job.run.approval === null)
    throw new Failure("approval", planText(job.run));
  await job.save("approved", (run) => enterPhase(run, "executing", new Date()));
}
