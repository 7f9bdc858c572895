import { Failure } from "../../base/failure.js";
import type { Branches } from "../../git/branches.js";
import { applyChanges, changesBetween } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { CommitKind } from "../../report/commit-message.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Job } from "../job/job.js";
import { publishedCommit } from "./commits.js";

/** The reviewed tree on the base: source first, generated files second. Made again, it is the same commit. */
async function splitCommits(job: Job): Promise<string> {
  const { run, config } = job;
  const { git } = job.host;
  const head = headOf(run);
  const commit = (tree: string, parent: string, kind: CommitKind) =>
    publishedCommit(job, { tree, parents: [parent], kind });

  const generated = pathMatcher(config.git.two_commit_pr ? config.git.two_commit_exclude : []);
  const changes = await changesBetween(git, run.base_commit, head);
  const source = changes.filter(({ path }) => !generated(path));
  if (source.length === 0 || source.length === changes.length) {
    return commit(head, run.base_commit, "first");
  }
  const first = await commit(await applyChanges(git, run.base_commit, source), run.base_commit, "first");
  return commit(head, first, "generated");
}

/** The branch's tip, once it is sure that `next` would take no person's commit off the branch. */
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

/** A push of its own, which no state write can fence; the condition on the old tip does. */
export async function pushPullBranch(branches: Branches, run: Run, commit: string): Promise<void> {
  const result = await branches.move([{ branch: run.branch, from: await ownTip(branches, run, commit), to: commit }]);
  if (result.outcome === "moved" || (await branches.peek(run.branch)) === commit) return;
  await ownTip(branches, run, commit);
  throw new Failure("network", `Could not push ${run.branch}.\n\n${result.detail}`);
}

export async function writePullBranch(job: Job): Promise<string> {
  const { host } = job;
  const commit = await splitCommits(job);
  const separate = await host.publishing();
  await job.save("publish", async (run, draft) => {
    run.published_commits = [...run.published_commits.filter((other) => other !== commit), commit];
    // Each try looks again, since the race that it lost may have been to a person's push.
    if (!separate) draft.moveBranch({ branch: run.branch, from: await ownTip(host.branches, run), to: commit });
  });
  if (!separate) return commit;
  await job.claim.confirmIfLapsed();
  await pushPullBranch(separate, job.run, commit);
  return commit;
}
