import { tmpdir } from "node:os";
import { join } from "node:path";
import { getInput, setOutput } from "@actions/core";
import { Failure, messageOf } from "../lib/base/failure.js";
import { OLD_SNAPSHOTS, SNAPSHOTS, UNSENT } from "../lib/features/memory/record.js";
import { claimLessons, restHourlySweep, wakeHourlySweep } from "../lib/features/sweep/schedules.js";
import { detectStalls } from "../lib/features/sweep/stalls.js";
import { sweepRetries, sweepText, type SweepResult } from "../lib/features/sweep/sweep.js";
import { warmCache } from "../lib/features/sweep/warm-cache.js";
import { openScratch } from "../lib/git/remote-branches.js";
import { SparseCopy } from "../lib/git/sparse-copy.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../lib/run/names.js";
import { jobToken, runAction, runningWorkflow } from "../lib/runtime/actions/action.js";
import type { Host } from "../lib/runtime/host.js";
import { removeOrphanFolders } from "../lib/runtime/process-folder.js";
import { usableSettings } from "../lib/runtime/settings.js";
import { watchedIn } from "../lib/trackers/external/all.js";

const STEPS = ["all", "stalls", "retries"];

/** Reads the queue without fetching past runs, since most sweeps find nothing to do. */
async function skimQueue({ store, repo }: Pick<Host, "repo" | "store">, root: string) {
  const remote = { url: `${repo.url}.git`, token: jobToken() };
  const copy = new SparseCopy(await openScratch(join(root, "sparse"), remote), [SNAPSHOTS, OLD_SNAPSHOTS, UNSENT]);
  return (await store.readSparsely(copy)).queue();
}

async function report(host: Pick<Host, "log">, stalled: string[], swept: SweepResult | null): Promise<void> {
  const removed_folders = await removeOrphanFolders(process.env.RUNNER_TEMP || tmpdir());
  host.log.info(sweepText({ stalled, ...swept, removed_folders }));
  setOutput("stalled", stalled);
  setOutput("dispatched", swept?.dispatched ?? []);
}

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host, root) => {
    const step = getInput("step") || "all";
    if (!STEPS.includes(step))
      throw new Failure("config", `The input "step" is "${step}". Give one of ${STEPS.join(", ")}.`);
    const { runs, cancelling } = await skimQueue(host, root);
    // Reading the config means fetching the default branch, so stop here if no run can have stalled.
    if (step === "stalls" && runs.length + cancelling.length === 0) return report(host, [], null);
    const { settings, broken } = await usableSettings(host.repo);
    if (broken) host.log.warn(`The sweep uses the default limits, and picks up no issue. ${broken.message}`);

    const stalled =
      step === "retries" ? [] : (await detectStalls(host, settings.config)).map(({ issue_id }) => issue_id);
    const swept =
      step === "stalls" ? null : await sweepRetries(host, settings, { readsIssues: broken === null, takesItems: true });
    await report(host, stalled, swept);

    if (swept === null) return;
    const polls = watchedIn(settings.config.tracker).length > 0;
    if (runningWorkflow() === HOURLY_WORKFLOW) await restHourlySweep(host, polls);
    else await wakeHourlySweep(host, await (await host.store.lastSeen()).queue(), polls);
    if (broken) return;
    if (runningWorkflow() === DAILY_WORKFLOW) setOutput("lessons-due", await claimLessons(host));
    if (host.machine.cache === null) return;
    await warmCache(host).catch((error: unknown) => host.log.warn(`The cache was not warmed. ${messageOf(error)}`));
  });
}
