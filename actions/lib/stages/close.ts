import type { Config } from "../config/schema.js";
import { describeOwner, isHeldBy } from "../run/lease.js";
import type { Run } from "../run/schema.js";
import { cancel, continueLater, recordFailure } from "../run/transitions.js";
import { amend } from "./amend.js";
import { dispatchDue, waitForRetries } from "./dispatch.js";
import { wasSignalled, type Host } from "./host.js";
import { retryLimits, settingsAt } from "./settings.js";

export const OUTCOMES = ["success", "failure", "cancelled"] as const;
/** How the workflow run's jobs ended. */
export type Outcome = (typeof OUTCOMES)[number];

export const CANCELLED_BY_A_PERSON = "A person cancelled the workflow run.";

function wasLastHeldBy(run: Run, { owner }: Host): boolean {
  return run.last_owner !== null && describeOwner(run.last_owner) === describeOwner(owner);
}

/** Between two workflow runs: the last has let go, and nobody has been asked to go on. */
export function awaitsDispatch(run: Run): boolean {
  return run.lease === null && (run.status === "retrying" || run.error_code === "continuing");
}

/** Ends this workflow run's hold. False when its jobs had already let the run go. */
function letGo(host: Host, run: Run, outcome: Outcome, config: Config): boolean {
  const now = new Date();
  const isHeld = isHeldBy(run.lease, host.owner);
  if (outcome === "cancelled" && (isHeld || (awaitsDispatch(run) && wasLastHeldBy(run, host)))) {
    cancel(run, CANCELLED_BY_A_PERSON, now);
  } else if (!isHeld) {
    return false;
  } else if (outcome === "success") {
    continueLater(run, retryLimits(config), now);
  } else {
    recordFailure(run, { code: "crash", message: `A job died while ${run.phase}.` }, retryLimits(config), now);
  }
  return true;
}

/** Runs whatever happened: it records a failure, frees the slot, waits out a retry's delay and dispatches what is due. */
export async function close(host: Host, seen: Run, outcome: Outcome): Promise<Run> {
  // A signalled job leaves the closing to the job that follows a cancel, or else to the sweeper.
  const mustStop = () => outcome !== "cancelled" && wasSignalled(host);
  if (!wasLastHeldBy(seen, host) || mustStop()) return seen;
  const { config } = await settingsAt(host, seen.config_commit);
  const isDone = seen.lease === null && outcome !== "cancelled";
  const run =
    (isDone ? null : await amend(host, seen.issue_id, "close", (run) => letGo(host, run, outcome, config))) ?? seen;

  await waitForRetries(host, [run]);
  if (!mustStop()) await dispatchDue(host, config);
  return run;
}
