import { posix } from "node:path";
import { applyChanges, changesBetween, commitTree, type Change } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Run } from "../run/schema.js";
import { headOf } from "../run/transitions.js";
import type { Checks } from "./checks.js";

const NAMED = 5;
const MAX_PARTIAL_TRIALS = 4;

const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;

/** The new files that no agent named, and that the checks wrote to or made the likes of. */
async function suspectsIn(git: Git, { leftovers }: Checks, run: Run): Promise<Change[]> {
  const head = headOf(run);
  const unclaimed = new Set(run.unclaimed_paths);
  const files = new Set(await git.listFiles(head));
  const sourceFolders = new Set([...files].filter((path) => !unclaimed.has(path)).map((path) => posix.dirname(path)));
  // Output often has a fresh name each time.
  const fresh = [...leftovers].filter((path) => !files.has(path) && !sourceFolders.has(posix.dirname(path)));
  const freshKinds = new Set(fresh.map(kindOf));
  return (await changesBetween(git, head, run.base_commit)).filter(
    ({ kind, path }) =>
      kind === "deleted" && unclaimed.has(path) && (leftovers.has(path) || freshKinds.has(kindOf(path))),
  );
}

async function without(git: Git, head: string, removals: Change[]): Promise<string> {
  return commitTree(git, await applyChanges(git, head, removals), [head], "Leave out build output", new Date());
}

/** Runs the checks without the suspects. A formatter writes to source too, but only output comes back once it is gone. */
async function remadeAmong(git: Git, checks: Checks, head: string, suspects: Change[]): Promise<Change[]> {
  const written = await checks.tryVariant(head, await without(git, head, suspects));
  if (written === null) return [];
  const remade = new Set(written);
  const remadeKinds = new Set(written.map(kindOf));
  return suspects.filter(({ path }) => (checks.leftovers.has(path) ? remade.has(path) : remadeKinds.has(kindOf(path))));
}

/** Output may be built from a suspect that is source, so when all together show nothing, each file type is tried. */
async function outputAmong(git: Git, checks: Checks, head: string, suspects: Change[]): Promise<Change[]> {
  const output = await remadeAmong(git, checks, head, suspects);
  const types = [...new Set(suspects.map(({ path }) => posix.extname(path)))];
  if (output.length > 0 || types.length === 1) return output;
  for (const type of types.slice(0, MAX_PARTIAL_TRIALS)) {
    const ofType = suspects.filter(({ path }) => posix.extname(path) === type);
    const remade = await remadeAmong(git, checks, head, ofType);
    if (remade.length > 0) return remade;
  }
  return [];
}

/**
 * An agent that runs the tests leaves their output in its worktree. Harness's own checks show which files those are,
 * by making them again. Returns the work without them, or null when it holds none.
 */
export async function withoutBuildOutput(git: Git, checks: Checks, run: Run) {
  if (run.unclaimed_paths.length === 0) return null;
  const head = headOf(run);
  const suspects = await suspectsIn(git, checks, run);
  const removals = suspects.length === 0 ? [] : await outputAmong(git, checks, head, suspects);
  if (removals.length === 0) return null;
  const paths = removals.map(({ path }) => path);
  const more = paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "";
  const notice = `Left out as output of the checks: ${paths.slice(0, NAMED).join(", ")}${more}.`;
  return { commit: await without(git, head, removals), notice };
}
