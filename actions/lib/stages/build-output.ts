import { posix } from "node:path";
import { applyChanges, changesBetween, commitTree } from "../git/commits.js";
import { addNotice } from "../run/notices.js";
import type { Job } from "./job.js";
import { headOf } from "./work-branch.js";

const NAMED = 5;

const folderOf = (path: string) => posix.dirname(path);

/**
 * An agent that runs the tests leaves their output in its worktree. Harness's own checks show which files those are:
 * they make them again. Returns whether any were taken out of the work.
 */
export async function dropBuildOutput(job: Job): Promise<boolean> {
  const { git } = job.host;
  const unclaimed = new Set(job.run.unclaimed_paths);
  if (unclaimed.size === 0) return false;
  const head = headOf(job.run);
  // Output often has a fresh name each time, so a folder that holds nothing else counts whole.
  const sourceFolders = new Set((await git.listFiles(head)).filter((path) => !unclaimed.has(path)).map(folderOf));
  const outputFolders = new Set([...job.checked.leftovers].map(folderOf).filter((dir) => !sourceFolders.has(dir)));
  const isOutput = (path: string) => job.checked.leftovers.has(path) || outputFolders.has(folderOf(path));
  const removals = (await changesBetween(git, head, job.run.base_commit)).filter(
    ({ kind, path }) => kind === "deleted" && unclaimed.has(path) && isOutput(path),
  );
  if (removals.length === 0) return false;

  const commit = await commitTree(
    git,
    await applyChanges(git, head, removals),
    [head],
    "Leave out build output",
    new Date(),
  );
  const paths = removals.map(({ path }) => path);
  const more = paths.length > NAMED ? ` and ${paths.length - NAMED} more` : "";
  await job.save("leave out build output", (run) => {
    run.head_commit = commit;
    addNotice(run, `Left out as output of the checks: ${paths.slice(0, NAMED).join(", ")}${more}.`);
  });
  return true;
}
