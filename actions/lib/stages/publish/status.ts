import { Failure } from "../../base/failure.js";
import { verdictLine } from "../../report/evidence.js";
import type { Run } from "../../run/schema.js";
import type { CommitStatus } from "../../trackers/github/pull-request.js";
import type { Job } from "../job/job.js";
import { disclose } from "./disclose.js";

const NO_STATUS =
  "The commit status `harness` could not be set. Give the workflow `statuses: write`, " +
  "or set pull_request.status to false.";

/** Sets the commit status `harness`. A token that may not is no reason to stop. */
export async function setStatus(job: Job, status: CommitStatus): Promise<void> {
  const { github, secrets } = job.host;
  if (!job.config.pull_request.status) return disclose(job, NO_STATUS, false);
  try {
    await github?.setStatus({ ...status, description: secrets.redact(status.description) });
    disclose(job, NO_STATUS, false);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    job.host.log.info(error.message);
    disclose(job, NO_STATUS);
  }
}

/** What the run's evidence says, for the commit whose tree it is about. */
export function verdictOn(run: Run, commit: string, url: string | null): CommitStatus {
  const { holds, facts } = verdictLine(run);
  return { commit, state: holds ? "success" : "failure", description: facts, url };
}
