import { setOutput } from "@actions/core";
import { nextRound, remainingRounds } from "../lib/run/review.js";
import { settingsAt } from "../lib/stages/host/settings.js";
import { begin } from "../lib/stages/lifecycle/trigger.js";
import { work } from "../lib/stages/work.js";
import { runAction } from "../runner/action.js";
import { readTrigger } from "../runner/event.js";
import { reportWork, setRunOutputs } from "../runner/outputs.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    // An empty matrix is an error, even in a job that is skipped.
    setOutput("rounds", [1]);
    const begun = await begin(host, readTrigger());
    if (!begun?.claim) return setRunOutputs(host, begun?.run ?? null);

    const run = await work(host, begun.claim, "plan");
    const { config } = await settingsAt(host, run.config_commit);
    const { sure, extra } = remainingRounds(nextRound(run), config.agents.reviewer);
    setRunOutputs(host, run);
    setOutput("rounds", sure);
    setOutput("extra-rounds", extra);
    await reportWork(host, run);
  });
}
