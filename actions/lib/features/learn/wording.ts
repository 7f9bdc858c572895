import { document, table } from "../../report/document.js";
import { cell, cellCode, commitText, logText, oneLine } from "../../report/escape.js";
import type { Run } from "../../run/schema.js";

export const LESSONS_TITLE = "Lessons from finished runs";

/** One lesson, or one change to a profile. */
export interface ProposedChange {
  path: string;
  text: string;
  reason: string;
  runs: Run["issue_id"][];
}

export interface LearnReport {
  source: "local" | "github";
  /**
   * `held`: the day's budget is spent. `overtaken`: someone changed the proposal meanwhile. In both cases the new runs
   * are read next time.
   */
  outcome: "proposed" | "nothing_new" | "too_few_runs" | "nothing_learned" | "held" | "overtaken";
  runs_read: string[];
  proposed: ProposedChange[];
  /** The open proposal's branch, whether the proposal was made this time or earlier. */
  branch: string | null;
  pr_url: string | null;
  cost_usd: number;
}

/** GitHub links `GH-7` to its issue. */
const citation = (id: string) => (/^GH-\d+$/.test(id) ? id : cellCode(id));

export function lessonsBody(changes: ProposedChange[]): string {
  const rows = changes.map(({ path, text, reason, runs }) => [
    cellCode(path),
    cell(text, 800),
    cell(reason, 800),
    runs.map(citation).join(", "),
  ]);
  return document([
    "A model wrote these from the runs cited. Harness checked that it was shown each of those runs, and not that it " +
      "is right. **Once merged, they are in the prompts of later runs**, so read them as you would code.",
    table(["File", "Proposal", "Why", "Runs"], rows),
    "Edit or delete any file on this branch: Harness keeps your commits. What you delete, or close unmerged, is not " +
      "proposed again.",
  ]);
}

export function lessonsCommitMessage(changes: ProposedChange[]): string {
  const paragraphs = changes.map(({ path, reason, runs }) =>
    [path, oneLine(reason), `Runs: ${oneLine(runs.join(", "), Infinity)}`].filter(Boolean).join("\n"),
  );
  return commitText([LESSONS_TITLE, ...paragraphs].join("\n\n"));
}

const OUTCOMES: Record<LearnReport["outcome"], string> = {
  proposed: "Proposed:",
  nothing_new: "No run has finished, been merged or closed, or had a comment since it was read. No model was called.",
  too_few_runs: "Fewer runs have finished than a lesson must cite (learn.min_runs). No model was called.",
  nothing_learned: "The learner found nothing to propose.",
  held: "Today's budget.max_usd_per_day is spent. The new runs wait for the next time.",
  overtaken:
    "The proposal changed while the learner worked, so nothing was written. The new runs wait for the next time.",
};

export function learnText({ outcome, runs_read, proposed, branch, pr_url, cost_usd }: LearnReport): string {
  const lines = [
    ...(runs_read.length > 0 ? [`Runs read: ${runs_read.length}, for $${cost_usd.toFixed(2)}.`] : []),
    OUTCOMES[outcome],
    ...proposed.map(({ path, runs }) => `  ${path} (${runs.join(", ")})`),
    ...(branch === null ? [] : [`To review: ${pr_url ?? `the branch ${branch}`}`]),
  ];
  return logText(lines.join("\n"));
}
