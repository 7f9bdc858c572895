import { retryLimits } from "../config/limits.js";
import { sayWhyItWaits } from "../features/follow-up/answer.js";
import { flushIfStopped } from "../features/memory/write.js";
import { amendRun } from "../features/queue/amend.js";
import { dispatchDue, waitForRetries } from "../features/queue/dispatch.js";
import { wakeHourlySweep } from "../features/sweep/schedules.js";
import type { Run } from "../run/schema.js";
import { releaseAfterJobs, wasLastHeldBy, type JobsResult } from "../run/slots.js";
import { wasSignalled } from "../runtime/errors.js";
import type { Host } from "../runtime/host.js";
import { settingsAt } from "../runtime/settings.js";
import type { StateDraft } from "../state/draft.js";

/** The last step, which always runs. It records a failure, frees the slot, waits for a retry and dispatches queued runs. */
export async function close(host: Host, seen: Run, outcome: JobsResult): Promise<Run> {
  // A signalled job leaves the closing to the job that follows a cancel, or else to the sweeper.
  const mustStop = () => outcome !== "cancelled" && wasSignalled(host);
  if (!wasLastHeldBy(seen, host.worker.owner) || mustStop()) return seen;
  const { config } = await settingsAt(host.repo, seen.config_commit);
  const isDone = seen.lease === null && outcome !== "cancelled";
  const release = async (run: Run, draft: StateDraft) => {
    if (!releaseAfterJobs(run, host.worker.owner, outcome, retryLimits(config), new Date())) return false;
    await flushIfStopped(draft, run);
    return true;
  };
  const run = (isDone ? null : await amendRun(host, seen.issue_id, "close", release)) ?? seen;
  if (run.follow.current && run.status === "waiting") await sayWhyItWaits(host, run);

  // The job that admitted the run may have died before it could do this.
  await wakeHourlySweep(host, await (await host.store.lastSeen()).queue());
  await waitForRetries(host, [run]);
  if (!mustStop()) await dispatchDue(host, config);
  return run;
}
