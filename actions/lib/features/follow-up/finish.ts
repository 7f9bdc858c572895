import { Failure, REMEDY_BY_CODE } from "../../base/failure.js";
import { retryLimits } from "../../config/limits.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import { followUpOf, isRecheck, type FollowUpEnding } from "../../run/follow-up.js";
import { dropAlerts } from "../../run/metrics.js";
import { keptReportPath, workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { endFollowUp, enterPhase, headOf, recordFailure } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import {
  conflictText,
  fitsBase,
  hasCyclesLeft,
  requireGreen,
  requireReviewed,
  type FinalCheckParts,
} from "../publish/final-checks.js";
import { tieWorkTo } from "../publish/published-work.js";
import { Publisher, type PublishParts } from "../publish/publisher.js";
import { statusOfRun } from "../publish/pull-request.js";
import { postOutcome } from "./answer.js";
import { addsNothing, fetchBranchState, mergeBase, requireOpenPull } from "./pull.js";
import { answersText, recheckFaults } from "./wording.js";

interface FinishParts extends PublishParts, FinalCheckParts, Pick<Host, "worker"> {}

/** Someone pushed during the fix. Moves the fix onto their head, where it must pass the checks and reviews again. */
async function moveOntoNewHead({ repo, github, config, writer }: FinishParts, earlierHead: string): Promise<void> {
  const reviewed = writer.run;
  const { branch } = reviewed;
  if (!hasCyclesLeft(reviewed))
    throw new Failure("base_moved", `${branch} kept moving while the fix was made. Ask again once it is at rest.`);

  const { head, base } = await fetchBranchState({ repo, github }, config, reviewed, reviewed.base_branch);
  const { tree, clean, conflicts } = await mergeTrees(repo.git, earlierHead, headOf(reviewed), head);
  const hasMergedBase = reviewed.base_commit !== followUpOf(reviewed).base;
  const isAhead = hasMergedBase && (await mergeBase({ repo, github }, reviewed.base_commit, base)) === base;
  const parent = isAhead ? reviewed.base_commit : base;
  const origin = await commitTree(repo.git, tree, [parent], "The fix, on the pull request as it now is", new Date());

  await writer.save("catch up with the branch", (run) => {
    Object.assign(followUpOf(run), { head, base, origin, commit: null });
    Object.assign(run, { base_commit: parent, head_commit: origin, review_passed: false });
    run.review_cycle += 1;
    const detail = `Someone pushed to ${branch} during the fix. Their commits are merged in.\n\n${conflictText(conflicts)}`;
    if (!clean) run.fix = { cause: "request", detail, conflicts, rounds: 0 };
    enterPhase(run, clean ? "executing" : "fixing", new Date());
  });
  writer.say(`${branch} moved to ${head.slice(0, 7)}, so the fix is checked and reviewed again on top of it`);
}

/** Makes one commit on the head that the fix began from. If the base was merged in, the base is its second parent. */
function commitFix(publisher: Publisher, run: Run, head: string): Promise<string> {
  const followUp = followUpOf(run);
  const tree = headOf(run);
  const { base_commit: base } = run;
  if (base !== followUp.base) return publisher.commit({ tree, parents: [head, base], kind: "merge" });
  return publisher.commit({ tree, parents: [head], kind: "fix" });
}

function recordCommit(run: Run, head: string, commit: string): void {
  const { follow, published_commits: published } = run;
  const isOnOwn = published.includes(head) && !follow.stacked_commits.includes(head);
  if (!isOnOwn && !follow.stacked_commits.includes(commit)) follow.stacked_commits.push(commit);
  followUpOf(run).commit = commit;
}

function recordPushed(run: Run, commit: string): void {
  followUpOf(run).pushed = true;
  run.published_commits = [...run.published_commits.filter((other) => other !== commit), commit];
}

/** Commits the fix and fast-forwards the branch. Returns false if the branch is no longer at `head`. */
async function push(parts: FinishParts, publisher: Publisher, head: string): Promise<boolean> {
  const { repo, writer } = parts;
  const commit = await commitFix(publisher, writer.run, head);
  const move = { branch: writer.run.branch, from: head, to: commit };
  const publishing = await repo.publishing();
  await writer.save("publish the fix", async (run, draft) => {
    recordCommit(run, head, commit);
    await tieWorkTo([commit], run, repo);
    // Check the tip on each try, since the previous try may have lost to a person's push.
    if (publishing || (await repo.branches.peek(run.branch)) !== head) return;
    draft.moveBranch(move);
    recordPushed(run, commit);
  });
  if (!publishing) return followUpOf(writer.run).pushed;

  await writer.claim.confirmIfLapsed();
  const result = await publishing.move([move]);
  if (result.outcome === "moved") await writer.save("the fix is pushed", (run) => recordPushed(run, commit));
  else if (!(await hasLanded(parts)) && (await repo.branches.peek(move.branch)) === head)
    throw new Failure("network", `Could not push ${move.branch}.\n\n${result.detail}`);
  return followUpOf(writer.run).pushed;
}

/**
 * Whether the fix is on the branch. A push with the publishing token can land without being recorded in state, and
 * people may have pushed on top of it since.
 */
async function hasLanded({ repo, github, writer }: FinishParts): Promise<boolean> {
  const { commit, pushed } = followUpOf(writer.run);
  if (pushed || commit === null) return pushed;
  const tip = await repo.branches.peek(writer.run.branch);
  if (tip === null || (await mergeBase({ repo, github }, commit, tip)) !== commit) return false;
  await writer.save("the fix is pushed", (run) => recordPushed(run, commit));
  return true;
}

/** Pushes the reviewed fix, if there is one, to the pull request. Returns false if the fix went back for more work. */
async function land(parts: FinishParts, publisher: Publisher): Promise<boolean> {
  const { repo, github, writer } = parts;
  const { head } = followUpOf(writer.run);
  if (head === null || (await hasLanded(parts)) || (await addsNothing(repo, writer.run))) return true;
  requireReviewed(writer.run);
  await requireOpenPull(github, writer);
  await repo.branches.need(head);
  if ((await repo.branches.peek(writer.run.branch)) === head) {
    await requireGreen(parts);
    if (!(await fitsBase(parts))) return false;
    if (await push(parts, publisher, head)) return true;
  }
  await moveOntoNewHead(parts, head);
  return false;
}

/**
 * Sets the status of the commit that was checked, and updates the evidence in the pull request. The pull request is
 * addressed by number, so that one closed a moment ago is not opened again. A local run has no pull request, so its
 * report is returned, to be stored in state.
 */
async function updateEvidence(
  { github, writer }: FinishParts,
  publisher: Publisher,
  { outcome }: FollowUpEnding,
): Promise<string | null> {
  const { commit, head } = followUpOf(writer.run);
  const measured = commit ?? head;
  if (measured !== null) {
    const state = outcome === "rejected" ? "failure" : "success";
    await publisher.setStatus({ ...statusOfRun(writer.run, measured, writer.run.pr_url), state });
  }
  const { title, body } = await publisher.pullRequest();
  if (github === null || writer.run.pull === null) return `# ${title}\n\n${body}\n`;
  await github.reviseEvidence(writer.run.pull.number, body);
  return null;
}

function endingOf(run: Run): FollowUpEnding {
  const followUp = followUpOf(run);
  if (followUp.pushed) return { outcome: "pushed", detail: answersText(followUp) };
  if (followUp.failure !== null) return { outcome: "failed", detail: followUp.failure };
  if (!isRecheck(followUp)) return { outcome: "unchanged", detail: answersText(followUp) };
  const faults = recheckFaults(run);
  return { outcome: faults === null ? "passed" : "rejected", detail: faults };
}

/**
 * Returns false if the fix went back for more work. A final failure is recorded and not thrown, so that this same job
 * can still report it.
 */
async function tryToLand(parts: FinishParts, publisher: Publisher): Promise<boolean> {
  const { config, writer } = parts;
  const followUp = followUpOf(writer.run);
  if (followUp.failure !== null || isRecheck(followUp)) return true;
  try {
    return await land(parts, publisher);
  } catch (error) {
    if (!(error instanceof Failure) || REMEDY_BY_CODE[error.code] !== "end") throw error;
    await writer.save("the fix failed", (run) => recordFailure(run, error, retryLimits(config), new Date()));
    return true;
  }
}

/** The reconcile stage of a follow-up: it lands the fix, brings the evidence up to date and answers whoever asked. */
export async function finishFollowUp(parts: FinishParts): Promise<void> {
  const { log, writer } = parts;
  const publisher = new Publisher(parts);
  if (!(await tryToLand(parts, publisher))) return;
  await writer.claim.confirmIfLapsed();
  const ending = endingOf(writer.run);
  const isMeasured = ending.outcome !== "failed" && ending.outcome !== "unchanged";
  const report = isMeasured ? await updateEvidence(parts, publisher, ending) : null;
  await postOutcome(parts, writer.run, ending);
  if (ending.outcome === "failed") log.warn(`${writer.run.issue_id}: the follow-up failed. ${ending.detail}`);
  await writer.release(
    `follow-up: ${ending.outcome}`,
    (run) => {
      if (isMeasured) dropAlerts(run, /^the follow-up failed/i);
      endFollowUp(run, ending, new Date());
    },
    (run, draft) => {
      if (ending.outcome !== "failed") draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (report !== null) draft.putText(keptReportPath(run.issue_id), report);
    },
  );
}
