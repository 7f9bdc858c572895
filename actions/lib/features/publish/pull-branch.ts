import { Failure } from "../../base/failure.js";
import type { Branches } from "../../git/branches.js";
import type { Run } from "../../run/schema.js";

/** The branch's tip. Throws if replacing the tip with `next` could remove a person's commit from the branch. */
export async function ownTip(branches: Branches, run: Run, next?: string): Promise<string | null> {
  const tip = await branches.peek(run.branch);
  const isStacked = (commit?: string) => run.follow.stacked_commits.some((stacked) => stacked === commit);
  if (tip === null || (run.published_commits.includes(tip) && (!isStacked(tip) || isStacked(next)))) return tip;
  const advice = "Rename or delete that branch, then start the run again.";
  throw new Failure(
    "branch_taken",
    `${run.branch} holds commits that are not in this run's record, and Harness never overwrites those. ${advice}`,
  );
}

/** Pushes the branch apart from the state. The lease cannot guard this push, so it is conditional on the old tip. */
export async function pushPullBranch(branches: Branches, run: Run, commit: string): Promise<void> {
  const result = await branches.move([{ branch: run.branch, from: await ownTip(branches, run, commit), to: commit }]);
  if (result.outcome === "moved" || (await branches.peek(run.branch)) === commit) return;
  await ownTip(branches, run, commit);
  throw new Failure("network", `Could not push ${run.branch}.\n\n${result.detail}`);
}
