import { setOutput } from "@actions/core";
import { learnText } from "../lib/report/lessons.js";
import { currentSettings } from "../lib/stages/host/settings.js";
import { learn } from "../lib/stages/learn/learn.js";
import { runAction } from "../runner/action.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    const report = await learn(host, await currentSettings(host));
    host.log.info(learnText(report));
    setOutput("outcome", report.outcome);
    setOutput("pr-url", report.pr_url ?? "");
  });
}
