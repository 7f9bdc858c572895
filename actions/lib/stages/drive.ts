import { waitUntil } from "../base/waits.js";
import type { Run } from "../run/schema.js";
import { isAtWork } from "../run/transitions.js";
import type { Host } from "./host/host.js";
import type { Settings } from "./host/settings.js";
import { admit, type Request, type Taken } from "./lifecycle/admit.js";
import { work } from "./work.js";

/** Takes an admitted run as far as it goes in this process: through every stage, and through its retries. */
export async function drive(host: Host, taken: Taken, request: Request, settings: Settings): Promise<Run> {
  while (taken.claim) {
    const run = await work(host, taken.claim, "all");
    // A follow-up that has just failed still has to say so.
    if (run.follow.current?.failure && isAtWork(run.status) && taken.claim.held && !host.signal.aborted) continue;
    if (run.next_retry_at === null) return run;
    const delay = Math.max(0, Date.parse(run.next_retry_at) - Date.now());
    host.log.warn(
      `${run.issue_id}: attempt ${run.attempt} failed; the next starts in ${Math.ceil(delay / 1000)} s. ${run.error}`,
    );
    await waitUntil(run.next_retry_at, host.signal);
    if (host.signal.aborted) return run;
    taken = await admit(host, { ...request, authority: "resume" }, settings);
  }
  return taken.run;
}
