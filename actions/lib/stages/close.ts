import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/schema.js";
import { describeOwner, isHeldBy } from "../run/lease.js";
import type { Run } from "../run/schema.js";
import { cancel, continueLater, recordFailure } from "../run/transitions.js";
import { stored } from "./admit.js";
import { dispatchDue } from "./dispatch.js";
import type { Host } from "./host.js";
import { showRun } from "./progress.js";
import { retryLimits, settingsAt } from "./settings.js";

/** A longer delay is left to the sweeper, rather than paid for in runner minutes. */
const LONGEST_WAIT_MS = 5 * 60_000;

export const OUTCOMES = ["success", "failure", "cancelled"] as const;
/** How the workflow run's jobs ended. */
export type Outcome = (typeof OUTCOMES)[number];

function wasLastHeldBy(run: Run, { owner }: Host): boolean {
  return run.last_owner !== null && describeOwner(run.last_owner) === describeOwner(owner);
}

/** Ends this workflow run's hold. False when its jobs had already let the run go. */
function letGo(host: Host, run: Run, outcome: Outcome, config: Config): boolean {
  const now = new Date();
  const interrupted = run.error_code === "interrupted" && wasLastHeldBy(run, host);
  if (!interrupted && !isHeldBy(run.lease, host.owner)) return false;
  if (outcome === "cancelled") cancel(run, "A person cancelled the workflow run.", now);
  else if (outcome === "success" || interrupted) continueLater(run, retryLimits(config), now);
  else recordFailure(run, { code: "crash", message: `A job died while ${run.phase}.` }, retryLimits(config), now);
  return true;
}

/** Runs whatever happened: it records a failure, frees the slot, waits out a retry's delay and dispatches what is due. */
export async function close(host: Host, seen: Run, outcome: Outcome): Promise<Run> {
  if (!wasLastHeldBy(seen, host)) return seen;
  const { config } = await settingsAt(host, seen.config_commit);
  const { run, changed } = await host.store.write(`${seen.issue_id}: close`, async (draft) => {
    const run = await stored(draft, seen.issue_id);
    const changed = letGo(host, run, outcome, config);
    if (changed) draft.putRun(run);
    return { run, changed };
  });
  if (changed) await showRun(host, run);

  const delay = run.next_retry_at === null ? 0 : Date.parse(run.next_retry_at) - Date.now();
  if (delay > 0 && delay <= LONGEST_WAIT_MS) {
    host.log.info(`${run.issue_id}: the next attempt starts in ${Math.ceil(delay / 1000)} s`);
    // Timers may fire a moment early, and the retry has to be due.
    await sleep(delay + 5, undefined, { signal: host.signal }).catch(() => {});
  }
  await dispatchDue(host, config);
  return run;
}
