import { tmpdir } from "node:os";
import { getInput, setOutput } from "@actions/core";
import { sweepText } from "../lib/report/sweep-text.js";
import { Failure, messageOf } from "../lib/run/failure.js";
import { removeOrphanFolders } from "../lib/stages/host/own-folder.js";
import { usableSettings } from "../lib/stages/host/settings.js";
import { sweepRetries } from "../lib/stages/sweep/retries.js";
import { detectStalls } from "../lib/stages/sweep/stalls.js";
import { runAction } from "../runner/action.js";

const STEPS = ["all", "stalls", "retries"];

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    const step = getInput("step") || "all";
    if (!STEPS.includes(step))
      throw new Failure("config", `The input "step" is "${step}". Give one of ${STEPS.join(", ")}.`);
    const { settings, broken } = await usableSettings(host);
    if (broken) host.log.warn(`The sweep uses the default limits, and picks up no issue. ${broken.message}`);

    const stalled =
      step === "retries" ? [] : (await detectStalls(host, settings.config)).map(({ issue_id }) => issue_id);
    const swept = step === "stalls" ? null : await sweepRetries(host, settings, { readsIssues: broken === null });
    const removed_folders = await removeOrphanFolders(process.env.RUNNER_TEMP || tmpdir());
    host.log.info(sweepText({ stalled, ...swept, removed_folders }));
    setOutput("stalled", stalled);
    setOutput("dispatched", swept?.dispatched ?? []);

    if (swept === null || broken || host.cache === null) return;
    const { warmCache } = await import("../lib/stages/warm.js");
    await warmCache(host).catch((error: unknown) => host.log.warn(`The cache was not warmed. ${messageOf(error)}`));
  });
}
