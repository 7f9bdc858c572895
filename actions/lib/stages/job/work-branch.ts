import { commitTree } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { StateDraft } from "../../state/draft.js";
import type { Host } from "../host/host.js";

/** Every commit that the run names and only its work branch keeps alive: the accepted work, then the drafts. */
export function keptCommits(run: Run): string[] {
  return [run.head_commit, ...run.tasks.map((task) => task.draft_commit)].filter((commit) => commit !== null);
}

export async function fetchWork(host: Host, run: Run): Promise<void> {
  await host.branches.need(run.base_commit);
  for (const commit of keptCommits(run)) await host.branches.need(commit, run.base_commit);
}

/** Moves the work branch in the same push as the state that names its commits. Returns its new tip, if it moves. */
export async function keepWork(git: Git, draft: StateDraft, run: Run, before: string[]): Promise<string | null> {
  const kept = keptCommits(run);
  const last = kept.at(-1);
  if (last === undefined || run.status === "succeeded" || kept.join() === before.join()) return null;
  const message = "Keep unfinished tasks beside the accepted work";
  const to = kept.length === 1 ? last : await commitTree(git, `${last}^{tree}`, kept, message, new Date());
  draft.moveBranch({ branch: workBranch(run.issue_id), to });
  return to;
}
