import { setNotice } from "../../run/transitions.js";
import type { Job } from "../job/job.js";

/** Puts a notice in the log, in what the job shows next and in its next write; or takes back one that no longer holds. */
export function disclose(job: Job, notice: string, holds = true): void {
  if (job.run.notices.includes(notice) === holds) return;
  if (holds) job.host.log.warn(`${job.run.issue_id}: ${notice}`);
  setNotice(job.run, notice, holds);
  job.claim.defer((run) => setNotice(run, notice, holds));
}
