import { getInput } from "@actions/core";
import { Failure } from "../lib/base/failure.js";
import { close } from "../lib/pipeline/close.js";
import { issueNumber } from "../lib/pipeline/event.js";
import { runOfIssue, runStageIfDue } from "../lib/pipeline/stages.js";
import { JOBS_RESULTS } from "../lib/run/slots.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportStage, reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    const written = getInput("outcome") || "success";
    const outcome = JOBS_RESULTS.find((known) => known === written);
    if (!outcome)
      throw new Failure("config", `The input "outcome" is "${written}". Give one of ${JOBS_RESULTS.join(", ")}.`);

    const run =
      outcome === "cancelled"
        ? await runOfIssue(host, issueNumber())
        : await reportStage(host, await runStageIfDue(host, issueNumber(), "reconcile"));
    const closed = run && (await close(host, run, outcome));
    setRunOutputs(host, closed);
    if (closed && closed.status !== run.status) await reportWork(host, closed);
  });
}
