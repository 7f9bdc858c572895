import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { withoutBuildOutput } from "../evidence/build-output.js";
import { describeFailures, recordResults } from "../evidence/checks.js";
import { measureProof } from "../evidence/proof.js";
import { recordAnswers } from "../features/follow-up/asks.js";
import { addsNothing } from "../features/follow-up/pull.js";
import { commitTree, mergeTrees } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { checksText } from "../report/ci.js";
import type { Log } from "../report/log.js";
import { typeOf } from "../run/analysis.js";
import { originText } from "../run/check-commands.js";
import { isRecheck } from "../run/follow-up.js";
import type { Report } from "../run/protocol.js";
import type { CheckResult, Fix, Run, Task } from "../run/schema.js";
import { commandsOf, criteriaOf, liveTasks, readyTasks, taskById } from "../run/tasks.js";
import { addMilestone, addNotice, enterPhase, headOf } from "../run/transitions.js";
import type { Repository } from "../runtime/host.js";
import type { JobWorkspaces } from "../runtime/job-workspaces.js";
import type { Executor, ExecutorRound } from "./executor.js";
import { replan, type ReplanParts } from "./replan.js";

interface ExecuteParts extends ReplanParts {
  repo: Repository;
  log: Log;
  workspaces: JobWorkspaces;
  executor: Executor;
}

/** The execute stage: the plan's tasks, or the fix that is due, until the work is ready for a review. */
export async function execute(parts: ExecuteParts): Promise<void> {
  const { writer } = parts;
  while (writer.run.phase === "executing" || writer.run.phase === "fixing") {
    const { phase, fix } = writer.run;
    if (phase === "fixing" && fix) {
      await fixRound(parts, fix);
    } else {
      await runTasks(parts);
      await verify(parts);
    }
  }
}

const LONGEST_REJECTION = 8000;
const CUT_SHORT = "The last round was interrupted. Its unfinished work is in the tree: go on from there.";

function rejectionOf({ report, stopped, objection }: ExecutorRound, results: CheckResult[] | null): string | null {
  if (objection !== null) return objection;
  if (report === null) return `The last round ended without a report. ${stopped}`;
  if (results === null) {
    const { not_done, why } = report.context_summary;
    return [`The last round reported "${report.execution_status}".`, not_done, why, ...report.errors].join("\n").trim();
  }
  const failures = describeFailures(results);
  return failures && `The last round reported success, but on a clean checkout these commands fail:\n\n${failures}`;
}

const FAILURES_UNTIL_BLOCKED = 2;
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
  else task.status = task.failures_in_a_row < FAILURES_UNTIL_BLOCKED ? "failed" : "blocked";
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
async function taskRound({ repo: { git }, log, writer, checks, executor }: ExecuteParts, task: Task): Promise<void> {
  const { task_id: id, draft_commit: earlierDraft } = task;
  const start = earlierDraft ? await git.text(["rev-parse", `${earlierDraft}^`]) : headOf(writer.run);
  const commands = commandsOf(task.acceptance_criteria);
  const updateTask = (change: (task: Task) => unknown) => writer.withNextSave((run) => void change(taskById(run, id)));
  updateTask((saved) => (saved.status = "in_progress"));

  const round = await executor.round({
    taskId: id,
    from: earlierDraft ?? start,
    parent: start,
    check: (commit, signal) => checks.runCommands(commit, commands, { signal }),
    salvage: (commit) =>
      updateTask((saved) => Object.assign(saved, { draft_commit: commit, rejection: saved.rejection ?? CUT_SHORT })),
  });
  // The work is kept even if the job stops during the checks.
  if (round.changedFiles) updateTask((saved) => (saved.draft_commit = round.commit));
  const reported = round.report?.execution_status ?? null;
  const results =
    reported === "success" && round.objection === null ? await checks.runCommands(round.commit, commands) : null;
  const rejection = rejectionOf(round, results);

  await writer.save(`task ${id}`, async (run, draft) => {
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

  const { status, rejection: reason } = taskById(writer.run, id);
  writer.say(
    `task ${id} is ${status === "completed" ? "accepted" : status === "blocked" ? "blocked" : "not accepted yet"}`,
  );
  if (reason) log.detail(`Why ${id} is not accepted`, reason);
}

/** Limits updates of the progress comment, so that a long plan does not use up the token's rate limit. */
const COMMENT_INTERVAL_MS = 30_000;

/** The outer loop: it runs the task graph until every task is accepted, and calls no model itself. */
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

  while (!writer.signal.aborted && overBudget.length === 0) {
    const blocked = liveTasks(writer.run).find(({ status }) => status === "blocked");
    const replanning = liveTasks(writer.run).some(
      ({ task_id, status }) => status === "blocked" && underWay.has(task_id),
    );
    if (blocked && !replanning) start(blocked.task_id, replan(parts, blocked));
    for (const task of readyTasks(writer.run)) {
      if (underWay.size >= config.tasks.max_parallel) break;
      if (!underWay.has(task.task_id)) start(task.task_id, taskRound(parts, task));
    }
    if (underWay.size === 0) return;
    await Promise.race(underWay.values());
    if (writer.signal.aborted || Date.now() - shownAt < COMMENT_INTERVAL_MS) continue;
    shownAt = Date.now();
    await writer.show();
  }
  // Each round saves its unfinished work and releases its worktree before the failure is recorded.
  await Promise.all(underWay.values());
  writer.abort(overBudget[0]);
  throw writer.signal.reason;
}

/** One round of the fixer. Its work is not trusted: the checks and a review come after it. */
async function fixRound({ repo, config, writer, checks, executor }: ExecuteParts, fix: Fix): Promise<void> {
  const before = writer.run;
  const head = headOf(before);
  const round = await executor.round({
    taskId: null,
    from: head,
    parent: head,
    check: async (commit, signal) => {
      const results = await checks.runCommands(commit, commandsOf(criteriaOf(before)), { signal });
      return [...new Set([...results, await checks.runCi(commit)])].filter((result) => result !== null);
    },
    salvage: (commit) => writer.withNextSave((run) => void (run.head_commit = commit)),
  });

  const status = round.objection === null ? round.report?.execution_status : undefined;
  const unfinished = (status === undefined || status === "partial") && fix.rounds + 1 < config.ci.max_fixes;
  const why = clip(round.report?.context_summary.why || round.stopped || "It gave no reason.", 300);
  const onlyAnswers =
    fix.cause === "request" && !unfinished && !round.changedFiles && (await addsNothing(repo, writer.run));
  await writer.save("fix", (run) => {
    if (run.follow.current && round.report) recordAnswers(run.follow.current, round.report);
    run.fix = { ...fix, objection: round.objection, rounds: fix.rounds + 1 };
    if (round.changedFiles) run.head_commit = round.commit;
    if (unfinished && (fix.cause === "review" || fix.cause === "request")) return;
    // The fixer only answered questions, so there is nothing to check or review.
    if (onlyAnswers) return status === "success" ? enterPhase(run, "reconciling", new Date()) : undefined;
    if (fix.cause === "review" && run.head_commit === run.review_history.at(-1)?.commit)
      addNotice(run, `The fixer changed nothing after review round ${run.review_count} failed. ${why}`);
    enterPhase(run, "executing", new Date());
  });
  writer.say(round.changedFiles ? "the fixer changed the work" : "the fixer changed nothing");

  const failures = status === "success" && !onlyAnswers ? (await checks.runAll(headOf(writer.run))).failures : null;
  const outcome =
    status === "partial" ? "advanced" : status === "success" && failures === null ? "accepted" : "rejected";
  writer.withNextSave((run, draft) => round.record(run, draft, outcome, round.objection ?? failures));
  if (onlyAnswers && status !== "success")
    throw new Failure("no_change", `The fixer could not make the change. ${why}`);
  if (writer.run.phase === "fixing") await writer.save("fix goes on");
}

async function conflictMarkers(git: Git, run: Run): Promise<string | null> {
  const left: string[] = [];
  for (const path of run.fix?.conflicts ?? []) {
    const content = await git.readFile(headOf(run), path);
    if (/^(<{7}|>{7}) [0-9a-f]{40}/m.test(content?.toString() ?? "")) left.push(path);
  }
  return left.length === 0 ? null : `These files still hold conflict markers: ${left.join(", ")}`;
}

async function requireChange(git: Git, run: Run): Promise<void> {
  if ((await git.treeOf(headOf(run))) !== (await git.treeOf(run.base_commit))) return;
  const advice = "If the issue asks for a change, say more exactly what is missing, then start it again.";
  throw new Failure("no_change", `The executor changed nothing, so there is no pull request to open. ${advice}`);
}

/**
 * The gate before every review: green goes on to it, and red goes back to the executor a bounded number of times.
 * A recheck (of commits that a person pushed) has no fixer, so it goes to review even when it is red.
 */
export async function verify({ repo: { git }, log, config, writer, workspaces, checks }: ExecuteParts): Promise<void> {
  if (typeOf(writer.run) !== "RESEARCH") await requireChange(git, writer.run);
  const checked = await checks.runAll(headOf(writer.run));
  const cleaned = await withoutBuildOutput(git, checks, writer.run);
  if (cleaned) {
    return writer.save("leave out build output", (run) => {
      run.head_commit = cleaned.commit;
      addNotice(run, cleaned.notice);
    });
  }

  const failures = (await conflictMarkers(git, writer.run)) ?? checked.failures;

  if (failures === null || isRecheck(writer.run.follow.current)) {
    const recordProof = await measureProof(git, checks, writer.run);
    await writer.save(failures === null ? "checks pass" : "checks fail", (run) => {
      checked.record(run);
      recordProof(run);
      run.fix = failures === null ? null : { cause: "checks", detail: failures, conflicts: [], rounds: 0 };
      run.unclaimed_paths = [];
      enterPhase(run, "reviewing", new Date());
    });
    return writer.say(failures === null ? checksText(writer.run) : "the checks fail");
  }

  const { fix } = writer.run;
  const rounds = fix === null || fix.cause === "review" || fix.cause === "request" ? 0 : fix.rounds;
  writer.withNextSave(checked.record);
  log.detail("The failing checks", failures);
  if (rounds >= config.ci.max_fixes) {
    await checks.baseResults.forget();
    const summary = `The checks still fail after the fixer's last round (ci.max_fixes is ${rounds}). The work is kept.`;
    const origin = originText(workspaces.commands);
    const guess = origin && ` If CI${origin} is wrong for this repository, set ci.command.`;
    throw new Failure("ci_failed", `${summary}${guess}\n\n${failures}`);
  }
  await writer.save("checks fail", (run) => {
    const detail = `On a clean checkout of the work, these commands fail:\n\n${failures}`;
    run.fix = { cause: "checks", detail, objection: fix?.objection, conflicts: fix?.conflicts ?? [], rounds };
    enterPhase(run, "fixing", new Date());
  });
  writer.say("the checks fail, so the work goes back to the executor");
}
