import { issueTarget } from "../lib/pipeline/event.js";
import { runStageIfDue } from "../lib/pipeline/stages.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportStage } from "../lib/runtime/actions/outputs.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    await reportStage(host, await runStageIfDue(host, issueTarget(), "execute"));
  });
}
