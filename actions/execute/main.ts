import { stageStep } from "../lib/pipeline/stage-step.js";
import { runAction } from "../lib/runtime/actions/action.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => void (await stageStep(host, "execute")));
}
