import { Failure } from "../../base/failure.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import { followUpOf } from "../../run/follow-up.js";
import { enterPhase, headOf } from "../../run/transitions.js";
import type { Job } from "../job/job.js";
import { conflictText, hasCyclesLeft } from "../publish/moved-base.js";
import { mergeBase, presentBranch } from "./pull.js";

/** Someone pushed during the fix. It is carried over to their head, where it has to pass the checks and reviews again. */
export async function catchUp(job: Job, earlierHead: string): Promise<void> {
  const { host, run: reviewed } = job;
  const { branch } = reviewed;
  if (!hasCyclesLeft(reviewed))
    throw new Failure("base_moved", `${branch} kept moving while the fix was made. Ask again once it is at rest.`);

  const { head, base } = await presentBranch(job, reviewed.base_branch);
  const { tree, clean, conflicts } = await mergeTrees(host.git, earlierHead, headOf(reviewed), head);
  const hasMergedBase = reviewed.base_commit !== followUpOf(reviewed).base;
  const isAhead = hasMergedBase && (await mergeBase(host, reviewed.base_commit, base)) === base;
  const parent = isAhead ? reviewed.base_commit : base;
  const origin = await commitTree(host.git, tree, [parent], "The fix, on the pull request as it now is", new Date());

  await job.save("catch up with the branch", (run) => {
    Object.assign(followUpOf(run), { head, base, origin, commit: null });
    Object.assign(run, { base_commit: parent, head_commit: origin, review_passed: false });
    run.review_cycle += 1;
    const detail = `Someone pushed to ${branch} during the fix. Their commits are merged in.\n\n${conflictText(conflicts)}`;
    if (!clean) run.fix = { cause: "request", detail, conflicts, rounds: 0 };
    enterPhase(run, clean ? "executing" : "fixing", new Date());
  });
  job.say(`${branch} moved to ${head.slice(0, 7)}, so the fix is checked and reviewed again on top of it`);
}
