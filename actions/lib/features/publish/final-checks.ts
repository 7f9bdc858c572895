import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { Checks } from "../../evidence/checks.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import { firstCycle } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { addNotice, enterPhase, headOf } from "../../run/transitions.js";
import type { Repository } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";

const MAX_REVIEW_CYCLES = 3;

export interface FinalCheckParts {
  repo: Repository;
  config: Config;
  writer: RunWriter;
  checks: Checks;
}

export function requireReviewed(run: Run): void {
  const last = run.review_history.at(-1);
  if (last?.verdict === "PASS" && last.commit === headOf(run)) return;
  throw new Failure(
    "state",
    "The run's work is not the commit that the last review passed. Edit the issue to start over.",
  );
}

export async function requireGreen({ writer, checks }: Pick<FinalCheckParts, "writer" | "checks">): Promise<void> {
  const { failures, record } = await checks.runAll(headOf(writer.run));
  writer.withNextSave(record);
  if (failures !== null)
    throw new Failure("ci_failed", `The final tree fails its checks. The work is kept.\n\n${failures}`);
}

export const hasCyclesLeft = (run: Run) => run.review_cycle - firstCycle(run) + 1 < MAX_REVIEW_CYCLES;

export const isAboutMovedBase = (notice: string) => /^\S+ moved to [0-9a-f]{7} during the run\./.test(notice);

export function conflictText(paths: string[]): string {
  return `The merge conflicts in: ${paths.join(", ")}. Resolve each, keep the intent of both sides, and leave no marker.`;
}

/**
 * Test-merges the base if it has moved. If the merge is clean and passes the checks, this returns true and the reviewed
 * tree is published unchanged. Otherwise the merge becomes the run's work, and goes to the fixer and through a new
 * cycle of reviews.
 */
export async function fitsBase({ repo, config, writer, checks }: FinalCheckParts): Promise<boolean> {
  const reviewed = writer.run;
  const { base_branch: branch, base_commit: base } = reviewed;
  const tip = await repo.baseTip(branch, config);
  if (tip === null) {
    throw new Failure("setting", `The base branch ${branch} is gone. Restore it, then start the run again.`);
  }
  if (tip === base) return true;

  const { tree, clean, conflicts } = await mergeTrees(repo.git, base, headOf(reviewed), tip);
  const merged = await commitTree(repo.git, tree, [tip], "The work so far, on the base as it now is", new Date());
  const failures = clean ? (await checks.runAll(merged, tip)).failures : conflictText(conflicts);
  const moved = `${branch} moved to ${tip.slice(0, 7)} during the run.`;
  if (failures === null) {
    const outcome = checks.isAllGreen(tree) ? "passes every check" : "fails no check anew";
    writer.withNextSave((run) => addNotice(run, `${moved} A test merge with it is clean and ${outcome}.`));
    return true;
  }

  if (!hasCyclesLeft(reviewed)) {
    const summary = `${branch} has moved against this work ${MAX_REVIEW_CYCLES} times. The work is kept; merge it by hand.`;
    throw new Failure("base_moved", `${summary}\n\n${failures}`);
  }
  await writer.save("merge the base", (run) => {
    run.base_commit = tip;
    run.head_commit = merged;
    if (run.follow.current) run.follow.current.origin = merged;
    run.review_cycle += 1;
    run.review_passed = false;
    run.fix = { cause: "base", detail: `${moved} It is merged in.\n\n${failures}`, conflicts, rounds: 0 };
    addNotice(run, `${moved} The work did not fit it, so it was merged in, fixed and reviewed again.`);
    enterPhase(run, "fixing", new Date());
  });
  writer.say(`${moved} The work goes back to the fixer.`);
  return false;
}
