import { queueLimits } from "../../config/limits.js";
import type { Config } from "../../config/schema.js";
import { dueRuns, holdOn } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { enqueue } from "../../run/transitions.js";
import type { Host } from "../host/host.js";
import { showRun } from "../lifecycle/progress.js";

/** A run that was queued for a slot may by now wait for a provider or for tomorrow, and its comment must say so. */
export async function restateHolds(host: Host, config: Config): Promise<void> {
  if (dueRuns(await (await host.store.lastSeen()).queue(), new Date()).length === 0) return;
  const restated = await host.store.write("Say why runs wait", async (draft) => {
    const now = new Date();
    const runs: Run[] = [];
    for (const { issue_id: id } of dueRuns(draft.queue, now)) {
      const hold = holdOn(id, draft.queue, queueLimits(config), now);
      const run = hold && (await draft.view.readableRun(id));
      if (!hold || run?.status !== "queued" || run.error_code === hold.cause) continue;
      enqueue(run, hold.cause, hold.message, now);
      draft.putRun(run);
      runs.push(run);
    }
    return runs;
  });
  for (const run of restated) await showRun(host, run);
}
