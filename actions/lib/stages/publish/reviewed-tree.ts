import { Failure } from "../../base/failure.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import { checkEverything } from "../evidence/verify.js";
import type { Job } from "../job/job.js";

export function requireReviewed(run: Run): void {
  const last = run.review_history.at(-1);
  if (last?.verdict === "PASS" && last.commit === headOf(run)) return;
  throw new Failure(
    "state",
    "The run's work is not the commit that the last review passed. Edit the issue to start over.",
  );
}

export async function requireGreen(job: Job): Promise<void> {
  const { failures, record } = await checkEverything(job, headOf(job.run));
  job.claim.defer(record);
  if (failures !== null)
    throw new Failure("ci_failed", `The final tree fails its checks. The work is kept.\n\n${failures}`);
}
