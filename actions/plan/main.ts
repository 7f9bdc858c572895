import { setOutput } from "@actions/core";
import { begin } from "../lib/pipeline/admit.js";
import { readEvent } from "../lib/pipeline/event.js";
import { work } from "../lib/pipeline/stages.js";
import { nextRound, remainingRounds } from "../lib/run/review.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";
import { settingsAt } from "../lib/runtime/settings.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    // An empty matrix is an error, even in a job that is skipped.
    setOutput("rounds", [1]);
    const begun = await begin(host, readEvent());
    if (!begun?.claim) return setRunOutputs(host, begun?.run ?? null);

    const run = await work(host, begun.claim, "plan");
    const { config } = await settingsAt(host.repo, run.config_commit);
    const { sure, extra } = remainingRounds(nextRound(run), config.agents.reviewer);
    setRunOutputs(host, run);
    setOutput("rounds", sure);
    setOutput("extra-rounds", extra);
    await reportWork(host, run);
  });
}
