import { rm } from "node:fs/promises";
import type { Stage } from "../lib/stages/stage.js";
import { headStart } from "./head-start.js";
import { endIfIdle } from "./idle.js";

/** An action that does one stage. A job bills while it loads, so the stage's code is loaded only if it may be due. */
export async function stageAction(packageRoot: string, stage: Stage): Promise<void> {
  const start = await headStart();
  // The whole step meets the same fault, and reports it.
  const hasEnded = await start.scratch.then((scratch) => endIfIdle(scratch, stage)).catch(() => false);
  if (hasEnded) return rm(start.root, { recursive: true, force: true });
  const [{ runAction }, { stageStep }] = await Promise.all([import("./action.js"), import("./stage-step.js")]);
  return runAction(packageRoot, async (host) => void (await stageStep(host, stage)), start);
}
