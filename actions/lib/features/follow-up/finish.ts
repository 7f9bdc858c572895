import { Failure, REMEDY_BY_CODE } from "../../base/failure.js";
import { retryLimits } from "../../config/limits.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import type { FollowUp } from "../../run/follow-up-schema.js";
import { followUpOf, isRecheck, type Ending } from "../../run/follow-up.js";
import { keptReportPath, workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { endFollowUp, enterPhase, headOf, recordFailure } from "../../run/transitions.js";
import type { Job } from "../../runtime/run-writer.js";
import { publishedCommit } from "../publish/commits.js";
import { conventionOf } from "../publish/convention.js";
import { conflictText, fitsBase, hasCyclesLeft, requireGreen, requireReviewed } from "../publish/final-checks.js";
import { disclose, pullDraft, setStatus, verdictOn } from "../publish/pull-request.js";
import { answer } from "./answer.js";
import { addsNothing, mergeBase, presentBranch, requireOpenPull } from "./pull.js";
import { answersText, recheckFaults } from "./wording.js";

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

/**
 * Puts the verdict on the commit that was measured, and the evidence in the pull request. It is found by its number, so
 * one that was closed a moment ago is not opened anew. For a local run the report is returned, to be kept in state.
 */
export async function updateEvidence(job: Job, { outcome }: Ending): Promise<string | null> {
  const { git, github, secrets } = job.host;
  const { commit, head } = followUpOf(job.run);
  const measured = commit ?? head;
  if (measured !== null) {
    const state = outcome === "rejected" ? "failure" : "success";
    await setStatus(job, { ...verdictOn(job.run, measured, job.run.pr_url), state });
  }
  const note = (text: string) => disclose(job, text);
  const desk = { git, github, secrets, config: job.config, convention: await conventionOf(job), note };
  const { title, body } = await pullDraft(desk, job.run);
  if (github === null || job.run.pull === null) return `# ${title}\n\n${body}\n`;
  await github.reviseEvidence(job.run.pull.number, body);
  return null;
}

function endingOf(run: Run): Ending {
  const followUp = followUpOf(run);
  if (followUp.pushed) return { outcome: "pushed", detail: answersText(followUp) };
  if (followUp.failure !== null) return { outcome: "failed", detail: followUp.failure };
  if (!isRecheck(followUp)) return { outcome: "unchanged", detail: answersText(followUp) };
  const faults = recheckFaults(run);
  return { outcome: faults === null ? "passed" : "rejected", detail: faults };
}

/** A fix that fails this late is still answered by the same job. */
async function isOver(job: Job): Promise<boolean> {
  const followUp = followUpOf(job.run);
  if (followUp.failure !== null || isRecheck(followUp)) return true;
  try {
    return await land(job);
  } catch (error) {
    if (!(error instanceof Failure) || REMEDY_BY_CODE[error.code] !== "end") throw error;
    await job.save("the fix failed", (run) => recordFailure(run, error, retryLimits(job.config), new Date()));
    return true;
  }
}

/** The reconcile stage of a follow-up: it lands the fix, brings the evidence up to date and answers whoever asked. */
export async function finishFollowUp(job: Job): Promise<void> {
  if (!(await isOver(job))) return;
  await job.claim.confirmIfLapsed();
  const ending = endingOf(job.run);
  const isMeasured = ending.outcome !== "failed" && ending.outcome !== "unchanged";
  const report = isMeasured ? await updateEvidence(job, ending) : null;
  await answer(job.host, job.run, ending);
  if (ending.outcome === "failed") job.host.log.warn(`${job.run.issue_id}: the follow-up failed. ${ending.detail}`);
  await job.release(
    `follow-up: ${ending.outcome}`,
    (run) => endFollowUp(run, ending, new Date()),
    (run, draft) => {
      if (ending.outcome !== "failed") draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (report !== null) draft.putText(keptReportPath(run.issue_id), report);
    },
  );
}
