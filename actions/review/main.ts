import { runAction } from "../runner/action.js";
import { stageStep } from "../runner/stage-step.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => void (await stageStep(host, "review")));
}
