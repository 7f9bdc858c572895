import { Failure, REMEDY_BY_CODE } from "../../base/failure.js";
import { retryLimits } from "../../config/limits.js";
import { answersText, recheckFaults } from "../../report/follow-up.js";
import { followUpOf, isRecheck, type Ending } from "../../run/follow-up.js";
import { keptReportPath, workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { endFollowUp, recordFailure } from "../../run/transitions.js";
import type { Job } from "../job/job.js";
import { answer } from "./answer.js";
import { land } from "./land.js";
import { updateEvidence } from "./update-evidence.js";

function endingOf(run: Run): Ending {
  const followUp = followUpOf(run);
  if (followUp.pushed) return { outcome: "pushed", detail: answersText(followUp) };
  if (followUp.failure !== null) return { outcome: "failed", detail: followUp.failure };
  if (!isRecheck(followUp)) return { outcome: "unchanged", detail: answersText(followUp) };
  const faults = recheckFaults(run);
  return { outcome: faults === null ? "passed" : "rejected", detail: faults };
}

/** A fix that fails this late is still answered by the same job. */
async function isOver(job: Job): Promise<boolean> {
  const followUp = followUpOf(job.run);
  if (followUp.failure !== null || isRecheck(followUp)) return true;
  try {
    return await land(job);
  } catch (error) {
    if (!(error instanceof Failure) || REMEDY_BY_CODE[error.code] !== "end") throw error;
    await job.save("the fix failed", (run) => recordFailure(run, error, retryLimits(job.config), new Date()));
    return true;
  }
}

/** The reconcile stage of a follow-up: it lands the fix, brings the evidence up to date and answers whoever asked. */
export async function finishFollowUp(job: Job): Promise<void> {
  if (!(await isOver(job))) return;
  await job.claim.confirmIfLapsed();
  const ending = endingOf(job.run);
  const isMeasured = ending.outcome !== "failed" && ending.outcome !== "unchanged";
  const report = isMeasured ? await updateEvidence(job, ending) : null;
  await answer(job.host, job.run, ending);
  if (ending.outcome === "failed") job.host.log.warn(`${job.run.issue_id}: the follow-up failed. ${ending.detail}`);
  await job.release(
    `follow-up: ${ending.outcome}`,
    (run) => endFollowUp(run, ending, new Date()),
    (run, draft) => {
      if (ending.outcome !== "failed") draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (report !== null) draft.putText(keptReportPath(run.issue_id), report);
    },
  );
}
