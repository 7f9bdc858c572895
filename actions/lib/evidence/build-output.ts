import { posix } from "node:path";
import { applyChanges, changesBetween, commitTree, type Change } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Run } from "../run/schema.js";
import { headOf } from "../run/transitions.js";
import type { Checks } from "./checks.js";

const NAMED = 5;
const MAX_PARTIAL_TRIALS = 4;

const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`;

/** New files that no agent claimed, and that the checks either rewrote or created similar files beside. */
async function findCandidates(git: Git, { leftovers }: Checks, run: Run): Promise<Change[]> {
  const head = headOf(run);
  const unclaimed = new Set(run.unclaimed_paths);
  const files = new Set(await git.listFiles(head));
  const sourceFolders = new Set([...files].filter((path) => !unclaimed.has(path)).map((path) => posix.dirname(path)));
  // Output often has a new name each time, so files are also matched by folder and extension.
  const fresh = [...leftovers].filter((path) => !files.has(path) && !sourceFolders.has(posix.dirname(path)));
  const freshKinds = new Set(fresh.map(kindOf));
  return (await changesBetween(git, head, run.base_commit)).filter(
    ({ kind, path }) =>
      kind === "deleted" && unclaimed.has(path) && (leftovers.has(path) || freshKinds.has(kindOf(path))),
  );
}

async function commitWithout(git: Git, head: string, removals: Change[]): Promise<string> {
  return commitTree(git, await applyChanges(git, head, removals), [head], "Leave out build output", new Date());
}

/** Runs the checks without the candidates. A formatter also writes to source, but only output is created again. */
async function regeneratedAmong(git: Git, checks: Checks, head: string, candidates: Change[]): Promise<Change[]> {
  const written = await checks.tryVariant(head, await commitWithout(git, head, candidates));
  if (written === null) return [];
  const regenerated = new Set(written);
  const regeneratedKinds = new Set(written.map(kindOf));
  return candidates.filter(({ path }) =>
    checks.leftovers.has(path) ? regenerated.has(path) : regeneratedKinds.has(kindOf(path)),
  );
}

/**
 * Output may be built from a candidate that is source. So if removing them all shows nothing, each file type is tried.
 */
async function outputAmong(git: Git, checks: Checks, head: string, candidates: Change[]): Promise<Change[]> {
  const output = await regeneratedAmong(git, checks, head, candidates);
  const types = [...new Set(candidates.map(({ path }) => posix.extname(path)))];
  if (output.length > 0 || types.length === 1) return output;
  for (const type of types.slice(0, MAX_PARTIAL_TRIALS)) {
    const ofType = candidates.filter(({ path }) => posix.extname(path) === type);
    const regenerated = await regeneratedAmong(git, checks, head, ofType);
    if (regenerated.length > 0) return regenerated;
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
  const candidates = await findCandidates(git, checks, run);
  const removals = candidates.length === 0 ? [] : await outputAmong(git, checks, head, candidates);
  if (removals.length === 0) return null;
  const paths = removals.map(({ path }) => path);
  const more = paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "";
  const notice = `Left out as output of the checks: ${paths.slice(0, NAMED).join(", ")}${more}.`;
  return { commit: await commitWithout(git, head, removals), notice };
}
