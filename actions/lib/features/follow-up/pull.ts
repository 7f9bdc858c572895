import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { closedPullComment } from "../../report/item-comments.js";
import { followUpOf } from "../../run/follow-up.js";
import { externalOf } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { headOf } from "../../run/transitions.js";
import type { Host, Repository } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { PullDetails } from "../../trackers/github/pull-reviews.js";

/** Records the pull request's state in the run. A missing one counts as closed. Returns false if nothing changed. */
export function recordPull(run: Run, details: Pick<PullDetails, "state" | "closedAt"> | null, now: Date): boolean {
  const state = details?.state ?? "closed";
  if (run.pull === null || run.pull.state === state) return false;
  const closed_at = state === "open" ? null : (details?.closedAt ?? now).toISOString();
  run.pull = { ...run.pull, state, closed_at };
  if (state === "closed" && externalOf(run.issue_id))
    run.outbox.push({ name: `closed-${Date.parse(closed_at!)}`, markdown: closedPullComment(run) });
  return true;
}

/** The run's pull request, or null for a local run. Throws unless it is open and comes from the run's branch. */
export async function requireOpenPull(github: GitHub | null, writer: RunWriter): Promise<PullDetails | null> {
  const { run } = writer;
  if (github === null || run.pull === null) return null;
  const details = await github.pullDetails(run.pull.number);
  writer.withNextSave((stored) => void recordPull(stored, details, new Date()));
  if (details?.state === "open" && details.branch === run.branch) return details;
  const remedy =
    details?.state === "merged"
      ? "Open an issue for what is left."
      : "Reopen it, then ask again. For a new one, edit the issue.";
  const state = details?.state === "open" ? `not from ${run.branch}` : (details?.state ?? "gone");
  throw new Failure("refused", `Pull request #${run.pull.number} is ${state}. ${remedy}`);
}

/** A job's clone has no history, so GitHub is asked. */
export async function mergeBase(
  { github, repo: { git } }: Pick<Host, "github" | "repo">,
  one: string,
  other: string,
): Promise<string | null> {
  if (one === other) return one;
  if (github) return github.mergeBase(one, other);
  return (await git.attempt(["merge-base", one, other])).stdout.toString().trim() || null;
}

/** Fetches the branch's current head, the base branch's tip and their merge base. */
export async function fetchBranchState(
  host: Pick<Host, "github" | "repo">,
  config: Config,
  run: Run,
  baseBranch: string,
) {
  const [head, tip] = [await host.repo.branches.tip(run.branch), await host.repo.baseTip(baseBranch, config)];
  if (head === null || tip === null) {
    const gone = head === null ? run.branch : baseBranch;
    throw new Failure("refused", `The branch ${gone} is gone. Restore it, then ask again.`);
  }
  const base = await mergeBase(host, tip, head);
  if (base === null)
    throw new Failure("refused", `${run.branch} has no history in common with ${baseBranch}. Rebase it by hand.`);
  await host.repo.branches.need(base);
  return { head, tip, base };
}

/** Whether the run's work is identical to what the pull request already holds. */
export async function addsNothing({ branches, git }: Repository, run: Run): Promise<boolean> {
  const { head, base } = followUpOf(run);
  if (head === null || base !== run.base_commit) return false;
  await branches.need(head);
  return (await git.treeOf(head)) === (await git.treeOf(headOf(run)));
}
