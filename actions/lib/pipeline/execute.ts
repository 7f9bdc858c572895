import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { describeFailures, recordResults } from "../evidence/checks.js";
import { reviseForRequests, settleDisputes } from "../features/arbiter/arbitrate.js";
import { noteEdit } from "../features/follow-up/edits.js";
import { changesBetween, commitTree, mergeTrees, replay } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { approvalText } from "../report/sprints.js";
import { accountIn, keepAccount } from "../run/accounts.js";
import { disputesOn, doubtCriteria, failingIn, failureKey, fileReported, reopenTasks } from "../run/amendments.js";
import { countOverturned } from "../run/metrics.js";
import type { Report } from "../run/protocol.js";
import type { CheckResult, Run, Task } from "../run/schema.js";
import { sprintToApprove } from "../run/sprints.js";
import { steer, steerText } from "../run/steering.js";
import { commandsOf, familyOf, liveTasks, readyTasks, statusAfterFailure, taskById } from "../run/tasks.js";
import type { Steer } from "../run/trace.js";
import { headOf } from "../run/transitions.js";
import { recordTaskWork } from "../run/work.js";
import type { Host } from "../runtime/host.js";
import type { ExecutorRound } from "./executor.js";
import { fixRound, type ExecuteParts } from "./fix.js";
import { unblock } from "./unblock.js";
import { verify } from "./verify.js";

/** The execute stage: a sprint's tasks, or the fix that is due, until the work is ready for a review. */
export async function execute(parts: ExecuteParts & Pick<Host, "tracker" | "machine" | "secrets">): Promise<void> {
  const { config, writer, workspaces } = parts;
  (await workspaces.forBase()).startSetup();
  while (writer.run.phase === "executing" || writer.run.phase === "fixing") {
    const { phase, fix } = writer.run;
    if (phase === "fixing" && fix) {
      await reviseForRequests(parts);
      await fixRound(parts, fix);
    } else {
      if (config.plan.approval === "each_sprint" && sprintToApprove(writer.run))
        throw new Failure("approval", approvalText(writer.run, config.plan.approval));
      await runTasks(parts);
      await verify(parts);
    }
  }
  await noteEdit(parts);
}

const LONGEST_REJECTION = 8000;
const CUT_SHORT = "The last round was interrupted. Its unfinished work is in the tree: go on from there.";

function rejectionOf({ report, stopped, objection }: ExecutorRound, results: CheckResult[] | null): string | null {
  if (objection !== null) return objection;
  if (report === null) return `The last round ended without a report. ${stopped}`;
  const failures = describeFailures(results ?? []);
  if (report.execution_status !== "success") {
    const { not_done, why } = report.context_summary;
    const said = [`The last round reported "${report.execution_status}".`, not_done, why, ...report.errors];
    return [said.join("\n").trim(), failures].filter(Boolean).join("\n\n");
  }
  return failures && `The last round reported success, but on a clean checkout these commands fail:\n\n${failures}`;
}

/** From this round on, a report of partial progress counts as a failure. */
const MOST_PARTIAL_ROUNDS = 3;

interface RoundResult {
  /** Null when the round ended without a report. */
  reported: Report["execution_status"] | null;
  /** Null when Harness's checks were not run. */
  passed: boolean | null;
  changedFiles: boolean;
  rejection: string | null;
}

/** A task is accepted when the executor reports success and every one of its commands passes. */
export function recordRound(task: Task, { reported, passed, changedFiles, rejection }: RoundResult): void {
  task.rounds += 1;
  task.execution_status = reported ?? "failed";
  task.acceptance_status = passed === null ? null : passed ? "passed" : "failed";
  task.rejection = rejection;
  const accepted = reported === "success" && passed === true;
  const advanced = reported === "partial" && changedFiles && task.rounds < MOST_PARTIAL_ROUNDS;
  task.failures_in_a_row = accepted || advanced ? 0 : task.failures_in_a_row + 1;
  if (accepted) task.status = "completed";
  else if (advanced) task.status = "pending";
  else task.status = statusAfterFailure(task);
}

/** Puts disputed checks to the arbiter. A task that fails exactly as before is blocked at once, to save a round. */
function recordFailedChecks(run: Run, task: Task, results: CheckResult[], report: Report | null): void {
  const failing = failingIn(results, task.acceptance_criteria);
  if (failing.length === 0) return;
  const key = failureKey(results[0]?.tree ?? "", failing);
  if (key === task.last_failure) task.status = "blocked";
  task.last_failure = key;
  fileReported(run, failing, report);
  if (task.status === "blocked") doubtCriteria(run, failing);
}

/** Adds an accepted task's work to the run's. When it conflicts with a task that finished first, it is done again. */
async function integrate(git: Git, run: Run, task: Task, commit: string): Promise<void> {
  const head = headOf(run);
  const start = await git.text(["rev-parse", `${commit}^`]);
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
  keepAccount(run, task.account);
  delete task.account;
  recordTaskWork(run, task, await changesBetween(git, head, task.commit));
}

/** A task that was put back needs what it waited for, so its draft moves onto the accepted work. */
async function moveDraft({ repo: { git }, writer }: ExecuteParts, { task_id: id }: Task, draft: string) {
  const moved = await replay(git, `${draft}^`, draft, headOf(writer.run));
  await writer.save(`task ${id}`, (run) => {
    const saved = taskById(run, id);
    saved.draft_commit = moved;
    if (moved === null)
      saved.rejection = "Another task changed the same lines. Do this task again on the files as they now are.";
  });
}

/** One round on one task: the executor works, Harness runs its commands, and a checkpoint records both. */
async function taskRound(parts: ExecuteParts, task: Task): Promise<void> {
  const { repo, config, log, writer, checks, executor } = parts;
  const { git } = repo;
  const { task_id: id, draft_commit: earlierDraft } = task;
  const start = earlierDraft ? await git.text(["rev-parse", `${earlierDraft}^`]) : headOf(writer.run);
  if (earlierDraft && task.reordered && start !== headOf(writer.run)) return moveDraft(parts, task, earlierDraft);
  const commands = commandsOf(task.acceptance_criteria);
  const updateTask = (change: (task: Task) => unknown) => writer.withNextSave((run) => void change(taskById(run, id)));
  updateTask((saved) => (saved.status = "in_progress"));

  const round = await executor.round({
    taskId: id,
    escalated: task.escalated,
    from: earlierDraft ?? start,
    parent: start,
    check: (commit, signal) => checks.runCommands(commit, commands, { signal }),
    salvage: (commit) =>
      updateTask((saved) => Object.assign(saved, { draft_commit: commit, rejection: saved.rejection ?? CUT_SHORT })),
  });
  // The work is kept even if the job stops during the checks.
  if (round.changedFiles) updateTask((saved) => (saved.draft_commit = round.commit));
  const reported = round.report?.execution_status ?? null;
  // Work that is not reported as done is checked too, when a wrong check may be the reason.
  const mayBeRight = reported === "success" || earlierDraft !== null || Boolean(round.report?.disputes?.length);
  const isMeasured = mayBeRight && reported !== null && round.objection === null;
  const results = isMeasured ? await checks.runCommands(round.commit, commands) : null;
  const rejection = rejectionOf(round, results);

  let steers: Steer[] = [];
  await writer.save(`task ${id}`, async (run, draft) => {
    const saved = taskById(run, id);
    if (results) recordResults(saved.acceptance_criteria, "after", results);
    recordRound(saved, {
      reported,
      passed: round.objection === null ? (results?.every(({ passed }) => passed) ?? null) : false,
      changedFiles: round.changedFiles,
      rejection: rejection && clip(rejection, LONGEST_REJECTION),
    });
    saved.account = accountIn(round.report, round.openNotes, saved.account);
    if (saved.status === "completed") await integrate(git, run, saved, round.commit);
    else if (results) recordFailedChecks(run, saved, results, round.report);
    const outcome = saved.status === "completed" ? "accepted" : saved.status === "pending" ? "advanced" : "rejected";
    steers = steer(run, saved, round.report, config.tasks.max_replans);
    round.record(run, draft, outcome, saved.rejection, steers);
    // Whoever has the task next learns what became of the suggestions, and so need not make them again.
    saved.rejection &&= [saved.rejection, ...steers.map(steerText)].join("\n");
  });

  const { status, rejection: reason } = taskById(writer.run, id);
  writer.say(
    `task ${id} is ${status === "completed" ? "accepted" : status === "blocked" ? "blocked" : "not accepted yet"}`,
  );
  for (const one of steers) writer.say(steerText(one));
  if (reason) log.detail(`Why ${id} is not accepted`, reason);
}

/** After an amendment, a draft that passes the new commands is accepted with no new round. */
async function checkDraft({ repo: { git }, writer, checks }: ExecuteParts, task: Task, draft: string): Promise<void> {
  const { task_id: id } = task;
  const results = await checks.runCommands(draft, commandsOf(task.acceptance_criteria));
  const failures = describeFailures(results);
  await writer.save(`task ${id}`, async (run) => {
    const saved = taskById(run, id);
    recordResults(saved.acceptance_criteria, "after", results);
    saved.recheck = false;
    saved.acceptance_status = failures === null ? "passed" : "failed";
    const kept = disputesOn(run, failingIn(results, saved.acceptance_criteria), "kept").map(
      ({ criterion, answer }) => `The arbiter has ruled that ${criterion} stays as it is. ${answer}\n`,
    );
    const rejection = `${[...new Set(kept)].join("")}The criteria were amended, and these fail:\n\n${failures}`;
    saved.rejection = failures && clip(rejection, LONGEST_REJECTION);
    if (failures !== null) return;
    saved.status = "completed";
    await integrate(git, run, saved, draft);
    countOverturned(run.metrics);
    const lastRound = run.recent_rounds.findLast(({ accepted }) => !accepted);
    if (lastRound && familyOf(run, saved).some(({ task_id }) => task_id === lastRound.task_id)) {
      // What it said about the old command would mislead later rounds.
      Object.assign(lastRound, { accepted: true, summary: { ...lastRound.summary, not_done: "", why: "", next: "" } });
    }
  });
  writer.say(`task ${id} is ${failures === null ? "accepted" : "not accepted yet"}`);
}

/** Does whatever a task needs next. Each step ends in a save, so a run that is resumed repeats none. */
function advance(parts: ExecuteParts, task: Task): Promise<void> {
  const { run } = parts.writer;
  const { task_id: id, acceptance_criteria: criteria, draft_commit: draft } = task;
  if (disputesOn(run, criteria, null).length > 0) {
    return settleDisputes(parts, criteria, draft ?? headOf(run), (saved, { amended, kept }) => {
      const own = taskById(saved, id);
      own.rejection = [kept, own.rejection].filter(Boolean).join("\n\n") || null;
      if (amended) reopenTasks(saved, [id]);
    });
  }
  if (task.recheck && draft) return checkDraft(parts, task, draft);
  return task.status === "blocked" ? unblock(parts, task) : taskRound(parts, task);
}

/** Limits updates of the progress comment, so that a long plan does not use up the token's rate limit. */
const COMMENT_INTERVAL_MS = 30_000;

/** The outer loop: it runs the task graph until every due task is accepted, and calls no model itself. */
async function runTasks(parts: ExecuteParts): Promise<void> {
  const { config, writer } = parts;
  const underWay = new Map<string, Promise<void>>();
  const overBudget: Failure[] = [];
  const stop = (error: unknown) => {
    // A spent budget starts nothing more, but the rounds that it has paid for may finish.
    if (error instanceof Failure && error.code === "budget") overBudget.push(error);
    else writer.abort(error);
  };
  const start = (id: string, step: Promise<void>) =>
    underWay.set(
      id,
      step.catch(stop).finally(() => underWay.delete(id)),
    );
  let shownAt = Date.now();

  try {
    while (!writer.signal.aborted && overBudget.length === 0) {
      const blocked = liveTasks(writer.run).find(({ status }) => status === "blocked");
      const isUnblocking = liveTasks(writer.run).some(
        ({ task_id, status }) => status === "blocked" && underWay.has(task_id),
      );
      if (blocked && !isUnblocking) start(blocked.task_id, advance(parts, blocked));
      for (const task of readyTasks(writer.run)) {
        if (underWay.size >= config.tasks.max_parallel) break;
        if (!underWay.has(task.task_id)) start(task.task_id, advance(parts, task));
      }
      if (underWay.size === 0) return;
      await Promise.race(underWay.values());
      if (writer.signal.aborted || Date.now() - shownAt < COMMENT_INTERVAL_MS) continue;
      shownAt = Date.now();
      await writer.show();
    }
  } catch (error) {
    stop(error);
  }
  // Each round saves its unfinished work and releases its worktree before the failure is recorded.
  await Promise.all(underWay.values());
  writer.abort(overBudget[0]);
  throw writer.signal.reason;
}
