import { cpSync, rmSync } from "node:fs";
import { tempDir } from "../repository.js";

/** Users, tokens and settings stay as they are, and no id is given out twice. */
export function checkpoint(world) {
  const { issues, comments, pulls, dispatches, cancels, workflowRuns, gitDir } = world;
  const saved = structuredClone({ lists: { issues, comments, pulls, dispatches, cancels }, workflowRuns });
  const copy = tempDir();
  cpSync(gitDir, copy, { recursive: true });

  return function rewind() {
    const { lists, workflowRuns } = structuredClone(saved);
    for (const [name, items] of Object.entries(lists)) world[name].splice(0, Infinity, ...items);
    world.workflowRuns = workflowRuns;
    rmSync(gitDir, { recursive: true, maxRetries: 3 });
    cpSync(copy, gitDir, { recursive: true });
  };
}
