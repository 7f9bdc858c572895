import { Failure } from "../../base/failure.js";
import { AUTHOR_FORM } from "../../config/sections.js";
import type { Branches } from "../../git/branches.js";
import { applyChanges, AUTHOR, changesBetween, commitTree, withKeyFile } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Job } from "../../runtime/run-writer.js";
import { conventionOf } from "./convention.js";
import { disclose } from "./pull-request.js";
import { commitMessage, type CommitKind } from "./subject.js";

const UNVERIFIED =
  "The commits are signed, but GitHub verifies a signature only for the account that owns the key. " +
  "Set commits.author to that account's name and address.";

export interface CommitOrder {
  /** A tree, or a commit whose tree is meant. */
  tree: string;
  /** The branch's own side first. */
  parents: string[];
  kind: CommitKind;
  /** What a fix does, in a few words and in the imperative. */
  summary?: string;
}

/** Git drops punctuation around a name, and a sign-off must match what is left. */
function authorIn(written = ""): typeof AUTHOR {
  const { name = AUTHOR.name, email = AUTHOR.email } = AUTHOR_FORM.exec(written)?.groups ?? {};
  return { name: name.replace(/^[\s.,:;"'\\]+|[\s.,:;"'\\]+$/g, ""), email };
}

/**
 * A commit for the pull request's branch, with the message, author, sign-off and signature that the house asks for.
 * Only the reconcile stage has the signing key. Made again after the same review it is the same commit, unless the key is
 * of a kind that never signs the same way twice.
 */
export async function publishedCommit(job: Job, { parents, kind, summary, ...order }: CommitOrder): Promise<string> {
  const { run, config } = job;
  const { git, secrets, signingKey } = job.host;
  const tree = await git.treeOf(order.tree);
  const paths = (await changesBetween(git, parents[0] ?? run.base_commit, tree)).map(({ path }) => path);
  const facts = secrets.redactAll({ kind, paths, summary });
  const { name, email } = authorIn(config.commits.author);
  const signOff = config.commits.sign_off ? `\nSigned-off-by: ${name} <${email}>\n` : "";
  const message = commitMessage(secrets.redactAll(run), facts, await conventionOf(job)) + signOff;
  const date = new Date(run.review_history.at(-1)?.timestamp ?? run.started_at);

  const commit = (keyFile?: string) => commitTree(git, tree, parents, message, date, { name, email, keyFile });
  if (!signingKey) return commit();
  disclose(job, UNVERIFIED, config.commits.author === undefined);
  return withKeyFile(signingKey, commit);
}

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
