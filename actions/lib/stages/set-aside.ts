import { Failure, messageOf } from "../run/failure.js";
import { beginOutage, hasOutlasted } from "../run/outage.js";
import { outageHold } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { continueLater, enqueue, recordFailure } from "../run/transitions.js";
import { LeaseLost } from "../state/claim.js";
import { Held, Interruption, ProviderDown } from "./host.js";
import type { Job } from "./job.js";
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

function pauseQueue(job: Job, { role, message }: ProviderDown): Promise<void> {
  const cause = hasOutlasted(job.claim.queue, role, new Date())
    ? new Failure("provider_down", `The provider has been down for over a day. ${message}`)
    : new Held(outageHold(message));
  return job.release("provider down", transitionFor(job, cause), (_, draft) =>
    beginOutage(draft.queue, role, message, new Date()),
  );
}

/** Only seconds remain, so state comes before the comment. */
async function saveAtSignal(job: Job): Promise<void> {
  // A job cannot tell a cancel from its own time limit or a runner's shutdown. It keeps the lease for the one that can.
  if (job.host.owner.kind === "workflow") return job.save("interrupted");
  await job.save("interrupted", (run) =>
    enqueue(run, "interrupted", "The work was interrupted, and is saved.", new Date()),
  );
  await job.show();
}

/** Records why a job's work stopped, with what it had done so far, and lets the run go. */
export async function setAside(job: Job, error: unknown): Promise<void> {
  if (error instanceof LeaseLost) throw error;
  if (error instanceof Interruption && error.reason === "signal") return saveAtSignal(job);
  if (error instanceof ProviderDown) return pauseQueue(job, error);
  await job.release("stop", transitionFor(job, error));
}
