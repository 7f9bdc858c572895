import { getInput } from "@actions/core";
import { Failure } from "../lib/base/failure.js";
import { close } from "../lib/pipeline/close.js";
import { issueTarget } from "../lib/pipeline/event.js";
import { runOfIssue, runStageIfDue } from "../lib/pipeline/stages.js";
import { JOBS_RESULTS, type JobsResult } from "../lib/run/slots.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportStage, reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";
import type { Host } from "../lib/runtime/host.js";
import { whyStopped } from "../lib/runtime/liveness.js";

const RESULT_OF = { cancelled: "cancelled", timed_out: "success", no_runner: "failure" } as const;

/** Actions calls a job that timed out `cancelled` too. Null leaves the run to the sweeper, which asks again. */
async function resultOfCancel(host: Host, isInStoppedJob: boolean): Promise<JobsResult | null> {
  const reason = await whyStopped(host, host.worker.owner);
  if (reason !== null) return RESULT_OF[reason];
  if (!isInStoppedJob) return "cancelled";
  host.log.info("GitHub does not say yet why this job was stopped, so the next sweep closes the run.");
  return null;
}

export function main(packageRoot: string): Promise<void> {
  // Each of Harness's actions exports this to the job's later steps.
  const followsOwnStep = Boolean(process.env.HARNESS_JOB_STARTED_AT);
  return runAction(packageRoot, async (host) => {
    const written = getInput("outcome") || "success";
    const outcome = JOBS_RESULTS.find((known) => known === written);
    if (!outcome)
      throw new Failure("config", `The input "outcome" is "${written}". Give one of ${JOBS_RESULTS.join(", ")}.`);

    const run =
      outcome === "cancelled"
        ? await runOfIssue(host, issueTarget())
        : await reportStage(host, await runStageIfDue(host, issueTarget(), "reconcile"));
    const result = run && outcome === "cancelled" ? await resultOfCancel(host, followsOwnStep) : outcome;
    const closed = run && result ? await close(host, run, result) : run;
    setRunOutputs(host, closed);
    if (closed && closed.status !== run?.status) await reportWork(host, closed);
  });
}
