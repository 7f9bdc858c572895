import { stageAction } from "../runner/stage-action.js";

export function main(packageRoot: string): Promise<void> {
  return stageAction(packageRoot, "review");
}
