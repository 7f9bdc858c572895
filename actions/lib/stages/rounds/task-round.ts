import { clip } from "../../base/text.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import type { CheckResult, Run, Task } from "../../run/schema.js";
import { commandsOf, liveTasks, recordRound, taskById } from "../../run/tasks.js";
import { addMilestone, headOf } from "../../run/transitions.js";
import { describeFailures, recordResults, runChecks } from "../evidence/checks.js";
import type { Job } from "../job/job.js";
import { executorRound, type Round } from "./round.js";

const LONGEST_REJECTION = 8000;
const CUT_SHORT = "The last round was interrupted. Its unfinished work is in the tree: go on from there.";

function rejectionOf({ report, stopped, objection }: Round, results: CheckResult[] | null): string | null {
  if (objection !== null) return objection;
  if (report === null) return `The last round ended without a report. ${stopped}`;
  if (results === null) {
    const { not_done, why } = report.context_summary;
    return [`The last round reported "${report.execution_status}".`, not_done, why, ...report.errors].join("\n").trim();
  }
  const failures = describeFailures(results);
  return failures && `The last round reported success, but on a clean checkout these commands fail:\n\n${failures}`;
}

/** Adds an accepted task's work to the run's. When it conflicts with a task that finished first, it is done again. */
async function integrate(git: Git, run: Run, task: Task, start: string, commit: string): Promise<void> {
  const head = headOf(run);
  task.draft_commit = null;
  const merged = head === start ? null : await mergeTrees(git, start, head, commit);
  if (merged?.clean === false) {
    task.status = "pending";
    task.acceptance_status = null;
    task.rejection = `Another task changed ${merged.conflicts.join(", ")} first. Do this task again on the files as they now are.`;
    return;
  }
  const message = `Accept task ${run.tasks.indexOf(task) + 1} of ${run.tasks.length}`;
  task.commit = await commitTree(git, merged?.tree ?? `${commit}^{tree}`, [head], message, new Date());
  run.head_commit = task.commit;
  const sprint = liveTasks(run).filter((other) => other.sprint === task.sprint);
  if (task.sprint !== null && sprint.every(({ status }) => status === "completed"))
    addMilestone(run, `sprint ${task.sprint}`, new Date());
}

/** One round on one task: the executor works, Harness runs the frozen commands, and a checkpoint records both. */
export async function taskRound(job: Job, task: Task): Promise<void> {
  const { git } = job.host;
  const { task_id: id, draft_commit: earlierDraft } = task;
  const start = earlierDraft ? await git.text(["rev-parse", `${earlierDraft}^`]) : headOf(job.run);
  const commands = commandsOf(task.acceptance_criteria);
  const keep = (commit: string) => job.claim.defer((run) => void (taskById(run, id).draft_commit = commit));
  job.claim.defer((run) => void (taskById(run, id).status = "in_progress"));

  const round = await executorRound(job, {
    trigger: { run_id: job.run.issue_id, task_id: id },
    from: earlierDraft ?? start,
    parent: start,
    check: (commit, signal) => runChecks(job, commit, commands, { signal }),
    salvage(commit) {
      keep(commit);
      job.claim.defer((run) => void (taskById(run, id).rejection ??= CUT_SHORT));
    },
  });
  if (round.changedFiles) keep(round.commit);
  const reported = round.report?.execution_status ?? null;
  const results =
    reported === "success" && round.objection === null ? await runChecks(job, round.commit, commands) : null;
  const rejection = rejectionOf(round, results);

  await job.save(`task ${id}`, async (run, draft) => {
    const saved = taskById(run, id);
    if (results) recordResults(saved.acceptance_criteria, "after", results);
    recordRound(saved, {
      reported,
      passed: round.objection === null ? (results?.every(({ passed }) => passed) ?? null) : false,
      changedFiles: round.changedFiles,
      rejection: rejection && clip(rejection, LONGEST_REJECTION),
    });
    if (saved.status === "completed") await integrate(git, run, saved, start, round.commit);
    const outcome = saved.status === "completed" ? "accepted" : saved.status === "pending" ? "advanced" : "rejected";
    round.record(run, draft, outcome, saved.rejection);
  });

  const { status, rejection: reason } = taskById(job.run, id);
  job.say(
    `task ${id} is ${status === "completed" ? "accepted" : status === "blocked" ? "blocked" : "not accepted yet"}`,
  );
  if (reason) job.host.log.detail(`Why ${id} is not accepted`, reason);
}
