import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { forgetBaseResults } from "../evidence/base-results.js";
import { dropBuildOutput } from "../evidence/build-output.js";
import { checkEverything, describeFailures, recordResults, runChecks, runCi } from "../evidence/checks.js";
import { measureProof } from "../evidence/proof.js";
import { recordAnswers } from "../features/follow-up/asks.js";
import { addsNothing } from "../features/follow-up/pull.js";
import { commitTree, mergeTrees } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { checksText } from "../report/ci.js";
import { typeOf } from "../run/analysis.js";
import { originText } from "../run/check-commands.js";
import { isRecheck } from "../run/follow-up.js";
import type { CheckResult, Fix, Run, Task } from "../run/schema.js";
import { commandsOf, criteriaOf, liveTasks, readyTasks, recordRound, taskById } from "../run/tasks.js";
import { addMilestone, addNotice, enterPhase, headOf } from "../run/transitions.js";
import type { Job } from "../runtime/run-writer.js";
import { executorRound, type Round } from "./executor-round.js";
import { replan } from "./replan.js";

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

/** The comment follows the tasks, but a long plan must not spend the token's writes on it. */
const COMMENT_INTERVAL_MS = 30_000;

/** The outer loop: it runs the task graph until every task is accepted, and calls no model itself. */
export async function runTasks(job: Job): Promise<void> {
  const underWay = new Map<string, Promise<void>>();
  const refusals: Failure[] = [];
  const stop = (error: unknown) => {
    // A spent budget starts nothing more, but the rounds that it has paid for may finish.
    if (error instanceof Failure && error.code === "budget") refusals.push(error);
    else job.abort(error);
  };
  const start = (id: string, step: Promise<void>) =>
    underWay.set(
      id,
      step.catch(stop).finally(() => underWay.delete(id)),
    );
  let shownAt = Date.now();

  while (!job.signal.aborted && refusals.length === 0) {
    const blocked = liveTasks(job.run).find(({ status }) => status === "blocked");
    const replanning = liveTasks(job.run).some(({ task_id, status }) => status === "blocked" && underWay.has(task_id));
    if (blocked && !replanning) start(blocked.task_id, replan(job, blocked));
    for (const task of readyTasks(job.run)) {
      if (underWay.size >= job.config.tasks.max_parallel) break;
      if (!underWay.has(task.task_id)) start(task.task_id, taskRound(job, task));
    }
    if (underWay.size === 0) return;
    await Promise.race(underWay.values());
    if (job.signal.aborted || Date.now() - shownAt < COMMENT_INTERVAL_MS) continue;
    shownAt = Date.now();
    await job.show();
  }
  // Each round saves its unfinished work and releases its worktree before the failure is recorded.
  await Promise.all(underWay.values());
  job.abort(refusals[0]);
  throw job.signal.reason;
}

/** One round of the fixer. Its work is not trusted: the checks and a review come after it. */
export async function fixRound(job: Job, fix: Fix): Promise<void> {
  const { run: before, config } = job;
  const head = headOf(before);
  const round = await executorRound(job, {
    trigger: { run_id: before.issue_id, task_id: null },
    from: head,
    parent: head,
    check: async (commit, signal) => {
      const results = await runChecks(job, commit, commandsOf(criteriaOf(before)), { signal });
      return [...new Set([...results, await runCi(job, commit)])].filter((result) => result !== null);
    },
    salvage: (commit) => job.claim.defer((run) => void (run.head_commit = commit)),
  });

  const status = round.objection === null ? round.report?.execution_status : undefined;
  const unfinished = (status === undefined || status === "partial") && fix.rounds + 1 < config.ci.max_fixes;
  const why = clip(round.report?.context_summary.why || round.stopped || "It gave no reason.", 300);
  const isIdle = fix.cause === "request" && !unfinished && !round.changedFiles && (await addsNothing(job));
  await job.save("fix", (run) => {
    if (run.follow.current && round.report) recordAnswers(run.follow.current, round.report);
    run.fix = { ...fix, objection: round.objection, rounds: fix.rounds + 1 };
    if (round.changedFiles) run.head_commit = round.commit;
    if (unfinished && (fix.cause === "review" || fix.cause === "request")) return;
    // Answers alone need no checks and no review.
    if (isIdle) return status === "success" ? enterPhase(run, "reconciling", new Date()) : undefined;
    if (fix.cause === "review" && run.head_commit === run.review_history.at(-1)?.commit)
      addNotice(run, `The fixer changed nothing after review round ${run.review_count} failed. ${why}`);
    enterPhase(run, "executing", new Date());
  });
  job.say(round.changedFiles ? "the fixer changed the work" : "the fixer changed nothing");

  const failures = status === "success" && !isIdle ? (await checkEverything(job, headOf(job.run))).failures : null;
  const outcome =
    status === "partial" ? "advanced" : status === "success" && failures === null ? "accepted" : "rejected";
  job.claim.defer((run, draft) => round.record(run, draft, outcome, round.objection ?? failures));
  if (isIdle && status !== "success") throw new Failure("no_change", `The fixer could not make the change. ${why}`);
  if (job.run.phase === "fixing") await job.save("fix goes on");
}

async function conflictMarkers(job: Job): Promise<string | null> {
  const left: string[] = [];
  for (const path of job.run.fix?.conflicts ?? []) {
    const content = await job.host.git.readFile(headOf(job.run), path);
    if (/^(<{7}|>{7}) [0-9a-f]{40}/m.test(content?.toString() ?? "")) left.push(path);
  }
  return left.length === 0 ? null : `These files still hold conflict markers: ${left.join(", ")}`;
}

async function requireChange({ host, run }: Job): Promise<void> {
  if ((await host.git.treeOf(headOf(run))) !== (await host.git.treeOf(run.base_commit))) return;
  const advice = "If the issue asks for a change, say more exactly what is missing, then start it again.";
  throw new Failure("no_change", `The executor changed nothing, so there is no pull request to open. ${advice}`);
}

/**
 * The gate before every review: green goes on to it, and red goes back to the executor a bounded number of times.
 * A recheck has no fixer, and goes on either way.
 */
export async function verify(job: Job): Promise<void> {
  if (typeOf(job.run) !== "RESEARCH") await requireChange(job);
  const checked = await checkEverything(job, headOf(job.run));
  if (await dropBuildOutput(job)) return;
  const failures = (await conflictMarkers(job)) ?? checked.failures;

  if (failures === null || isRecheck(job.run.follow.current)) {
    const recordProof = await measureProof(job);
    await job.save(failures === null ? "checks pass" : "checks fail", (run) => {
      checked.record(run);
      recordProof(run);
      run.fix = failures === null ? null : { cause: "checks", detail: failures, conflicts: [], rounds: 0 };
      run.unclaimed_paths = [];
      enterPhase(run, "reviewing", new Date());
    });
    return job.say(failures === null ? checksText(job.run) : "the checks fail");
  }

  const { fix } = job.run;
  const rounds = fix === null || fix.cause === "review" || fix.cause === "request" ? 0 : fix.rounds;
  job.claim.defer(checked.record);
  job.host.log.detail("The failing checks", failures);
  if (rounds >= job.config.ci.max_fixes) {
    await forgetBaseResults(job);
    const summary = `The checks still fail after the fixer's last round (ci.max_fixes is ${rounds}). The work is kept.`;
    const origin = originText(job.commands);
    const guess = origin && ` If CI${origin} is wrong for this repository, set ci.command.`;
    throw new Failure("ci_failed", `${summary}${guess}\n\n${failures}`);
  }
  await job.save("checks fail", (run) => {
    const detail = `On a clean checkout of the work, these commands fail:\n\n${failures}`;
    run.fix = { cause: "checks", detail, objection: fix?.objection, conflicts: fix?.conflicts ?? [], rounds };
    enterPhase(run, "fixing", new Date());
  });
  job.say("the checks fail, so the work goes back to the executor");
}

/** The execute stage: the plan's tasks, or the fix that is due, until the work is ready for a review. */
export async function execute(job: Job): Promise<void> {
  while (job.run.phase === "executing" || job.run.phase === "fixing") {
    const { phase, fix } = job.run;
    if (phase === "fixing" && fix) {
      await fixRound(job, fix);
    } else {
      await runTasks(job);
      await verify(job);
    }
  }
}
