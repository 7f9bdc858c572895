import { setOutput } from "@actions/core";
import { learn } from "../lib/features/learn/learn.js";
import { learnText } from "../lib/features/learn/wording.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { currentSettings } from "../lib/runtime/settings.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    const report = await learn(host, await currentSettings(host.repo));
    host.log.info(learnText(report));
    setOutput("outcome", report.outcome);
    setOutput("pr-url", report.pr_url ?? "");
  });
}
