import { Failure } from "../../base/failure.js";
import type { FollowUp } from "../../run/follow-up-schema.js";
import { followUpOf } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Job } from "../job/job.js";
import { publishedCommit } from "../publish/commits.js";
import { fitsBase } from "../publish/moved-base.js";
import { requireGreen, requireReviewed } from "../publish/reviewed-tree.js";
import { catchUp } from "./catch-up.js";
import { addsNothing, mergeBase, requireOpenPull } from "./pull.js";

function summaryOf({ asks }: FollowUp): string {
  return asks.every(({ kind }) => kind === "check") ? "Make the failing checks pass" : "Make the requested changes";
}

/** One commit on the head that the fix began from. Where the base was merged in, that is its second parent. */
function commitOn(job: Job, head: string): Promise<string> {
  const followUp = followUpOf(job.run);
  const tree = headOf(job.run);
  const { base_commit: base } = job.run;
  if (base !== followUp.base) return publishedCommit(job, { tree, parents: [head, base], kind: "merge" });
  return publishedCommit(job, { tree, parents: [head], kind: "fix", summary: summaryOf(followUp) });
}

function noteCommit(run: Run, head: string, commit: string): void {
  const { follow, published_commits: published } = run;
  const isOnOwn = published.includes(head) && !follow.stacked_commits.includes(head);
  if (!isOnOwn && !follow.stacked_commits.includes(commit)) follow.stacked_commits.push(commit);
  followUpOf(run).commit = commit;
}

function notePushed(run: Run, commit: string): void {
  followUpOf(run).pushed = true;
  run.published_commits = [...run.published_commits.filter((other) => other !== commit), commit];
}

/** A fast-forward, on the condition that the branch is still at `head`. False when it is not. */
async function push(job: Job, head: string): Promise<boolean> {
  const { host } = job;
  const commit = await commitOn(job, head);
  const move = { branch: job.run.branch, from: head, to: commit };
  const separate = await host.publishing();
  await job.save("publish the fix", async (run, draft) => {
    noteCommit(run, head, commit);
    // Each try looks again, since the race that it lost may have been to a person's push.
    if (separate || (await host.branches.peek(run.branch)) !== head) return;
    draft.moveBranch(move);
    notePushed(run, commit);
  });
  if (!separate) return followUpOf(job.run).pushed;

  await job.claim.confirmIfLapsed();
  const result = await separate.move([move]);
  if (result.outcome === "moved") await job.save("the fix is pushed", (run) => notePushed(run, commit));
  else if (!(await hasLanded(job)) && (await host.branches.peek(move.branch)) === head)
    throw new Failure("network", `Could not push ${move.branch}.\n\n${result.detail}`);
  return followUpOf(job.run).pushed;
}

/** A push of its own can land without the state hearing of it, and people can have pushed on top since. */
async function hasLanded(job: Job): Promise<boolean> {
  const { commit, pushed } = followUpOf(job.run);
  if (pushed || commit === null) return pushed;
  const tip = await job.host.branches.peek(job.run.branch);
  if (tip === null || (await mergeBase(job.host, commit, tip)) !== commit) return false;
  await job.save("the fix is pushed", (run) => notePushed(run, commit));
  return true;
}

/** Puts the reviewed fix on the pull request, if there is one to put. False when it has gone back for more work. */
export async function land(job: Job): Promise<boolean> {
  const { head } = followUpOf(job.run);
  if (head === null || (await hasLanded(job)) || (await addsNothing(job))) return true;
  requireReviewed(job.run);
  await requireOpenPull(job);
  await job.host.branches.need(head);
  if ((await job.host.branches.peek(job.run.branch)) === head) {
    await requireGreen(job);
    if (!(await fitsBase(job))) return false;
    if (await push(job, head)) return true;
  }
  await catchUp(job, head);
  return false;
}
