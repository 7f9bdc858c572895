import { setOutput, summary } from "@actions/core";
import { jobSummary } from "../../report/progress.js";
import { howToResume, statusText } from "../../report/wording.js";
import { isHeldBy } from "../../run/lease.js";
import { issueInputOf } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { awaitsCommand } from "../../run/transitions.js";
import { linksOf, type Host } from "../host.js";

export function setRunOutputs(host: Pick<Host, "worker">, run: Run | null): void {
  const held = run !== null && isHeldBy(run.lease, host.worker.owner);
  setOutput("issue", run ? issueInputOf(run) : "");
  setOutput("run-id", run?.issue_id ?? "");
  setOutput("status", run?.status ?? "");
  setOutput("phase", run?.phase ?? "");
  setOutput("pr-url", run?.pr_url ?? "");
  setOutput("active", String(held));
  // Actions ignores an empty output, so the matrix's output is "true" if any one leg says so.
  setOutput("settled", held && run.phase !== "reconciling" ? "" : "true");
}

/** Writes the job summary, and fails the job when its work left the run failed or in need of mending. */
export async function reportWork(host: Pick<Host, "repo" | "worker" | "log" | "secrets">, run: Run): Promise<void> {
  if (process.env.GITHUB_STEP_SUMMARY)
    await summary.addRaw(jobSummary(host.secrets.redactAll(run), linksOf(host))).write();
  if (awaitsCommand(run)) return host.log.info(`${run.issue_id} is ${statusText(run)}. ${howToResume(run)}`);
  if (!["failed", "retrying", "waiting"].includes(run.status)) return;
  host.log.error(`${run.issue_id} is ${run.status}. ${run.error}`);
  process.exitCode = 1;
}

/** Reports the result of a job's stage, and returns the run. */
export async function reportStage(host: Host, { run, worked }: { run: Run | null; worked: boolean }) {
  if (run && worked) await reportWork(host, run);
  setRunOutputs(host, run);
  return run;
}
