// GitHub refuses a job's token any branch whose workflow files are on no other branch. So once a workflow changes on the
// base branch, work on the old base cannot be pushed, although it changes no workflow itself.
import { PushRefused } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { commitTree, mergeTrees, replay } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { WorkflowRefusal } from "../../git/refusals.js";
import type { Run } from "../../run/schema.js";
import { addNotice, headOf, returnTo } from "../../run/transitions.js";
import type { Repository } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { conflictText } from "./final-checks.js";

const isOverWorkflows = (error: unknown) =>
  (error instanceof PushRefused ? error.refusal : error) instanceof WorkflowRefusal;

const movedText = ({ base_branch: branch }: Run, tip: string) =>
  `${branch} moved to ${tip.slice(0, 7)} during the run. Its workflow files changed, so the work was moved onto it.`;

/** Puts the accepted work and each draft on `tip`. The fixer gets the accepted work's conflicts. */
async function moveWork(git: Git, run: Run, tip: string): Promise<void> {
  const { base_commit: base, head_commit: head, fix, phase } = run;
  const merge = head === null ? null : await mergeTrees(git, base, head, tip);
  run.base_commit = tip;
  run.head_commit =
    merge && (await commitTree(git, merge.tree, [tip], "The work so far, on the base as it now is", new Date()));
  if (run.follow.current) run.follow.current.origin = run.head_commit;
  addNotice(run, movedText(run, tip));

  for (const task of run.tasks) {
    if (task.draft_commit === null) continue;
    task.draft_commit = await replay(git, `${task.draft_commit}^`, task.draft_commit, headOf(run));
    if (task.draft_commit === null)
      task.rejection = `${run.base_branch} changed the same lines. Do this task again on the files as they now are.`;
  }

  if (phase === "reviewing" || phase === "reconciling") {
    run.review_cycle += 1;
    run.review_passed = false;
  }
  if (merge?.clean !== false) return returnTo(run, phase === "fixing" ? phase : "executing", new Date());
  const detail = `${movedText(run, tip)}\n\n${conflictText(merge.conflicts)}`;
  const cause = phase === "fixing" && fix?.cause === "request" ? "request" : "base";
  run.fix = { cause, detail, conflicts: [...new Set([...(fix?.conflicts ?? []), ...merge.conflicts])], rounds: 0 };
  returnTo(run, "fixing", new Date());
}

/**
 * Saves what was refused again, on the base branch's tip, if that mends `error`. Work that does change a workflow is
 * refused there too, and then nothing is saved. No round may be under way.
 */
export async function moveToNewBase(
  { repo, config, writer }: { repo: Repository; config: Config; writer: RunWriter },
  error: unknown,
): Promise<boolean> {
  const workflowsAt = (commit: string) => repo.git.resolve(`${commit}:.github/workflows`);
  const changes = [...writer.refusedChanges];
  for (let tried = writer.run.base_commit; isOverWorkflows(error);) {
    const tip = await repo.baseTip(writer.run.base_branch, config);
    if (tip === null || (await workflowsAt(tip)) === (await workflowsAt(tried))) return false;
    try {
      await writer.save("move to the new base", async (run, draft) => {
        for (const change of changes) await change(run, draft);
        await moveWork(repo.git, run, tip);
      });
      writer.say(movedText(writer.run, tip));
      return true;
    } catch (again) {
      if (!(again instanceof PushRefused)) throw again;
      [tried, error] = [tip, again];
    }
  }
  return false;
}
