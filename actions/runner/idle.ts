import { appendFileSync } from "node:fs";
import type { Scratch } from "../lib/git/scratch.js";
import { githubRunId, STATE_BRANCH } from "../lib/run/names.js";
import type { Queue } from "../lib/run/queue.js";
import type { Run } from "../lib/run/schema.js";
import { hasEnded } from "../lib/run/transitions.js";
import { SCHEMA_VERSION } from "../lib/run/version.js";
import { isDue } from "../lib/stages/due.js";
import { STAGE_OF, type Stage } from "../lib/stages/stage.js";
import { QUEUE_PATH, runPath } from "../lib/state/layout.js";
import { makingOf } from "../lib/state/write-commit.js";
import { runOutputs } from "./run-outputs.js";
import { input, timeoutMinutes, variable, workflowOwner } from "./variables.js";

/** The issue's run, unchecked. Null unless this release wrote it, and the queue agrees with it. */
async function glanceAtRun({ git, branches }: Scratch, issue: number): Promise<Run | null> {
  const tip = await branches.followEarly(STATE_BRANCH);
  if (tip === null || (await makingOf(git, tip)).byHand) return null;
  const id = githubRunId(issue);
  const read = async (path: string): Promise<unknown> => JSON.parse(String(await git.readFile(tip, path)));
  const [run, queue] = [(await read(runPath(id))) as Run, (await read(QUEUE_PATH)) as Queue];
  const isKnown = [run, queue].every(({ schema_version }) => schema_version === SCHEMA_VERSION);
  if (!isKnown || run.issue_id !== id || !(run.phase in STAGE_OF)) return null;
  const entry = queue.runs.find(({ issue_id }) => issue_id === id);
  const agrees = entry ? entry.status === run.status : hasEnded(run.status);
  return agrees && !queue.pulls.some(({ number }) => number === issue) ? run : null;
}

/**
 * Ends a step whose stage is plainly not due, with no schema, toolkit or config loaded. In any doubt it answers false
 * or throws, having changed nothing, and the whole step decides.
 */
export async function endIfIdle(scratch: Scratch, stage: Stage): Promise<boolean> {
  timeoutMinutes();
  const owner = workflowOwner();
  const run = /^[1-9]\d{0,9}$/.test(input("issue")) ? await glanceAtRun(scratch, Number(input("issue"))) : null;
  if (run === null || isDue(run, stage, owner)) return false;
  const lines = runOutputs(run, owner).map(([name, value]) => `${name}=${value}`);
  if (lines.some((line) => /[\r\n]/.test(line))) return false;
  appendFileSync(variable("GITHUB_OUTPUT"), `${lines.join("\n")}\n`);
  // eslint-disable-next-line no-restricted-syntax -- The text is Harness's own.
  process.stdout.write(`There is nothing to ${stage}.\n`);
  return true;
}
