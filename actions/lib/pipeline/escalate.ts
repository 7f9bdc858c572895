// Cheap models first: what the executor's own model has failed goes to `agents.executor.escalate`, once.
import { clip } from "../base/text.js";
import type { Config } from "../config/schema.js";
import { diffText } from "../git/commits.js";
import type { Git } from "../git/git.js";
import type { Fix, Run, Task } from "../run/schema.js";
import { taskById } from "../run/tasks.js";
import { headOf } from "../run/transitions.js";
import type { RunWriter } from "../runtime/run-writer.js";

const LONGEST_DIFF = 6000;

interface EscalationParts {
  repo: { git: Git };
  writer: RunWriter;
}

export function mayEscalate(config: Config, work: Pick<Task, "escalated"> | null): boolean {
  return config.agents.executor.escalate !== undefined && !work?.escalated;
}

/** Why a fix is the stronger model's from its first round: the executor has had its try at one like it. */
export function earlierFailure(run: Run, { cause }: Fix, maxReviews: number): string | null {
  if (cause === "proof" && run.proof_rounds > 1) return "its fix left the change unproven";
  if (cause !== "review") return null;
  const reviews = run.review_history.filter(({ cycle }) => cycle === run.review_cycle);
  if (reviews.at(-2)?.verdict === "FAIL") return "its fix failed the next review too";
  return reviews.length + 1 >= maxReviews ? "its work failed a review, and only one more is allowed" : null;
}

async function handover(git: Git, why: string, from: string, work: string): Promise<string> {
  const diff = clip(await diffText(git, from, work), LONGEST_DIFF);
  const left = diff ? `Its work is in the tree. Keep what is right, and undo the rest:\n\n${diff}` : "It left no work.";
  return `You take over from a weaker model, because ${why}. ${left}`;
}

/** One save holds the whole handover, so a job that dies has made it or has not. */
export async function escalateTask({ repo, writer }: EscalationParts, task: Task): Promise<void> {
  const { task_id: id, draft_commit: draft } = task;
  const why = `${task.rounds} of its rounds did not finish the task`;
  const head = headOf(writer.run);
  const note = await handover(repo.git, why, draft ? `${draft}^` : head, draft ?? head);
  await writer.save(`escalate ${id}`, (run) => {
    const rejection = [task.rejection, note].filter(Boolean).join("\n\n");
    Object.assign(taskById(run, id), { status: "failed", failures_in_a_row: 0, escalated: true, rejection });
    run.escalations.push({ task_id: id, why });
  });
  writer.say(`the executor's own model hands task ${id} to the stronger one, because ${why}`);
}

/** The change that hands over the fix that is due. The caller saves it together with the failure that led to it. */
export async function fixEscalation({ repo, writer }: EscalationParts, why: string, work = headOf(writer.run)) {
  const note = await handover(repo.git, why, writer.run.base_commit, work);
  writer.say(`the executor's own model hands the fix to the stronger one, because ${why}`);
  return (run: Run) => {
    if (run.fix === null) return;
    const objection = [run.fix.objection, note].filter(Boolean).join("\n\n");
    Object.assign(run.fix, { rounds: 0, escalated: true, objection });
    run.escalations.push({ task_id: null, why });
  };
}
