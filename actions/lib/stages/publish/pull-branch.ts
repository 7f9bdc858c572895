import type { Branches } from "../../git/branches.js";
import { applyChanges, changesBetween, commitTree } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { commitMessages } from "../../report/pull-request.js";
import { Failure } from "../../run/failure.js";
import type { Run } from "../../run/schema.js";
import type { Job } from "../job/job.js";
import { headOf } from "../job/work-branch.js";

/** The reviewed tree on the base: source first, generated files second. Made again, it is the same commit. */
async function splitCommits({ host, run, config }: Job): Promise<string> {
  const { git, secrets } = host;
  const head = headOf(run);
  const messages = commitMessages(secrets.redactAll(run));
  const date = new Date(run.review_history.at(-1)?.timestamp ?? run.started_at);
  const commit = (tree: string, parent: string, message: string) => commitTree(git, tree, [parent], message, date);

  const generated = pathMatcher(config.git.two_commit_pr ? config.git.two_commit_exclude : []);
  const changes = await changesBetween(git, run.base_commit, head);
  const source = changes.filter(({ path }) => !generated(path));
  if (source.length === 0 || source.length === changes.length) {
    return commit(`${head}^{tree}`, run.base_commit, messages.source);
  }
  const first = await commit(await applyChanges(git, run.base_commit, source), run.base_commit, messages.source);
  return commit(`${head}^{tree}`, first, messages.generated);
}

/** The branch's tip, once it is sure to be Harness's own. */
export async function ownTip(branches: Branches, run: Run): Promise<string | null> {
  const tip = await branches.peek(run.branch);
  if (tip === null || run.published_commits.includes(tip)) return tip;
  const advice = "Rename or delete that branch, then start the run again.";
  throw new Failure(
    "branch_taken",
    `${run.branch} holds commits that are not in this run's record, and Harness never overwrites those. ${advice}`,
  );
}

/** A push of its own, which no state write can fence; the condition on the old tip does. */
export async function pushPullBranch(branches: Branches, run: Run, commit: string): Promise<void> {
  const result = await branches.move([{ branch: run.branch, from: await ownTip(branches, run), to: commit }]);
  if (result.outcome === "moved" || (await branches.peek(run.branch)) === commit) return;
  await ownTip(branches, run);
  throw new Failure("network", `Could not push ${run.branch}.\n\n${result.detail}`);
}

export async function writePullBranch(job: Job): Promise<void> {
  const { host } = job;
  const commit = await splitCommits(job);
  const separate = await host.publishing();
  await job.save("publish", async (run, draft) => {
    run.published_commits = [...run.published_commits.filter((other) => other !== commit), commit];
    // Each try looks again, since the race that it lost may have been to a person's push.
    if (!separate) draft.moveBranch({ branch: run.branch, from: await ownTip(host.branches, run), to: commit });
  });
  if (!separate) return;
  await job.claim.confirmIfLapsed();
  await pushPullBranch(separate, job.run, commit);
}
