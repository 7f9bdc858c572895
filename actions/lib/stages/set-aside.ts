import { Failure, messageOf } from "../run/failure.js";
import type { Run } from "../run/schema.js";
import { continueLater, enqueue, recordFailure } from "../run/transitions.js";
import { LeaseLost } from "../state/claim.js";
import { Interruption } from "./host.js";
import type { Job } from "./job.js";
import { Held } from "./meter.js";
import { retryLimits } from "./settings.js";

function transitionFor(job: Job, error: unknown): (run: Run) => void {
  const limits = retryLimits(job.config);
  if (error instanceof Held) return (run) => enqueue(run, error.hold.cause, error.hold.message, new Date());
  if (error instanceof Interruption) return (run) => continueLater(run, limits, new Date());
  if (!(error instanceof Failure)) job.host.log.detail("Stack", String(error instanceof Error ? error.stack : error));
  const why =
    error instanceof Failure ? error : new Failure("crash", `Harness met an unexpected error: ${messageOf(error)}`);
  return (run) => recordFailure(run, why, limits, new Date());
}

/** Records why a job's work stopped, with what it had done so far, and lets the run go. */
export async function setAside(job: Job, error: unknown): Promise<void> {
  if (error instanceof LeaseLost) throw error;
  if (error instanceof Interruption && error.reason === "signal") {
    // Only seconds remain, so state comes before the comment.
    await job.save("interrupted", (run) =>
      enqueue(run, "interrupted", "The work was interrupted, and is saved.", new Date()),
    );
    return job.show();
  }
  await job.release("stop", transitionFor(job, error));
}
