import { setOutput } from "@actions/core";
import { admitEvent } from "../lib/pipeline/admit.js";
import { readEvent } from "../lib/pipeline/event.js";
import { runClaimed } from "../lib/pipeline/stages.js";
import { nextRound, remainingRounds } from "../lib/run/review.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";
import { settingsAt } from "../lib/runtime/settings.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    // An empty matrix is an error, even in a job that is skipped.
    setOutput("rounds", [1]);
    const admitted = await admitEvent(host, readEvent());
    if (!admitted?.claim) return setRunOutputs(host, admitted?.run ?? null);

    const run = await runClaimed(host, admitted.claim, "plan");
    const { config } = await settingsAt(host.repo, run.config_commit);
    const { sure, extra } = remainingRounds(nextRound(run), config.agents.reviewer);
    setRunOutputs(host, run);
    setOutput("rounds", sure);
    setOutput("extra-rounds", extra);
    await reportWork(host, run);
  });
}
