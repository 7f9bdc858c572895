import { posix } from "node:path";
import { applyChanges, changesBetween, commitTree, type Change } from "../git/commits.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { addNotice, headOf } from "../run/transitions.js";
import type { Job } from "../runtime/run-writer.js";

const NAMED = 5;
const MAX_PARTIAL_TRIALS = 4;

const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;

/** The new files that no agent named, and that the checks wrote to or made the likes of. */
async function suspectsIn(job: Job, head: string): Promise<Change[]> {
  const { git } = job.host;
  const { leftovers } = job.checked;
  const unclaimed = new Set(job.run.unclaimed_paths);
  const files = new Set(await git.listFiles(head));
  const sourceFolders = new Set([...files].filter((path) => !unclaimed.has(path)).map((path) => posix.dirname(path)));
  // Output often has a fresh name each time.
  const fresh = [...leftovers].filter((path) => !files.has(path) && !sourceFolders.has(posix.dirname(path)));
  const freshKinds = new Set(fresh.map(kindOf));
  return (await changesBetween(git, head, job.run.base_commit)).filter(
    ({ kind, path }) =>
      kind === "deleted" && unclaimed.has(path) && (leftovers.has(path) || freshKinds.has(kindOf(path))),
  );
}

async function without({ host: { git } }: Job, head: string, removals: Change[]): Promise<string> {
  return commitTree(git, await applyChanges(git, head, removals), [head], "Leave out build output", new Date());
}

/** Runs the checks without the suspects. A formatter writes to source too, but only output comes back once it is gone. */
async function remadeAmong(job: Job, head: string, suspects: Change[]): Promise<Change[]> {
  const { checked, config, run } = job;
  const frozen = new Set([...commandsOf(criteriaOf(run)), run.plan?.ci_command]);
  const commands = [...new Set(checked.results.map(({ command }) => command))].filter((command) => frozen.has(command));
  const options = { timeoutMs: config.ci.timeout_ms, retries: config.ci.retries };
  const trial = await (await job.workspaces()).check(await without(job, head, suspects), commands, options);
  checked.results.push(...trial.results);

  const tree = await job.host.git.treeOf(head);
  const failing = checked.results.filter((result) => result.tree === tree && !result.passed);
  const isBroken = (command: string) => failing.some((result) => result.command === command);
  if (trial.results.some(({ passed, command }) => !passed && !isBroken(command))) return [];
  const remade = new Set(trial.leftovers);
  const remadeKinds = new Set(trial.leftovers.map(kindOf));
  return suspects.filter(({ path }) =>
    checked.leftovers.has(path) ? remade.has(path) : remadeKinds.has(kindOf(path)),
  );
}

/** Output may be built from a suspect that is source, so when all together show nothing, each file type is tried. */
async function outputAmong(job: Job, head: string, suspects: Change[]): Promise<Change[]> {
  const output = await remadeAmong(job, head, suspects);
  const types = [...new Set(suspects.map(({ path }) => posix.extname(path)))];
  if (output.length > 0 || types.length === 1) return output;
  for (const type of types.slice(0, MAX_PARTIAL_TRIALS)) {
    const ofType = suspects.filter(({ path }) => posix.extname(path) === type);
    const remade = await remadeAmong(job, head, ofType);
    if (remade.length > 0) return remade;
  }
  return [];
}

/**
 * An agent that runs the tests leaves their output in its worktree. Harness's own checks show which files those are:
 * they make them again. Returns whether any were taken out of the work.
 */
export async function dropBuildOutput(job: Job): Promise<boolean> {
  if (job.run.unclaimed_paths.length === 0) return false;
  const head = headOf(job.run);
  const suspects = await suspectsIn(job, head);
  const removals = suspects.length === 0 ? [] : await outputAmong(job, head, suspects);
  if (removals.length === 0) return false;

  const commit = await without(job, head, removals);
  const paths = removals.map(({ path }) => path);
  const more = paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "";
  await job.save("leave out build output", (run) => {
    run.head_commit = commit;
    addNotice(run, `Left out as output of the checks: ${paths.slice(0, NAMED).join(", ")}${more}.`);
  });
  return true;
}
