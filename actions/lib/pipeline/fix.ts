// The fixer: the executor's rounds after a sprint's tasks are accepted, when a check, a review or a person sends work back.
import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import type { Config } from "../config/schema.js";
import type { Checks } from "../evidence/checks.js";
import { deadlock, settleDisputes, settleTestDisputes, type ArbiterParts } from "../features/arbiter/arbitrate.js";
import { recordAnswers } from "../features/follow-up/asks.js";
import { addsNothing } from "../features/follow-up/pull.js";
import type { Log } from "../report/log.js";
import { accountIn, keepAccount } from "../run/accounts.js";
import { disputesOn, doubtCriteria, failingIn, failureKey, fileReported } from "../run/amendments.js";
import { originText } from "../run/check-commands.js";
import type { Fix, Run } from "../run/schema.js";
import { steersOfFix } from "../run/steering.js";
import { disputesAbout, switchedOff, switchedOffText } from "../run/switched-off.js";
import { commandsOf, dueCriteria, hasLaterSprint, openSprint } from "../run/tasks.js";
import { addNotice, enterPhase, headOf } from "../run/transitions.js";
import { recordFixWork } from "../run/work.js";
import type { JobWorkspaces } from "../runtime/job-workspaces.js";
import { earlierFailure, fixEscalation, mayEscalate } from "./escalate.js";
import type { Executor, ExecutorRound } from "./executor.js";

export interface ExecuteParts extends ArbiterParts {
  config: Config;
  log: Log;
  workspaces: JobWorkspaces;
  executor: Executor;
}

const LONGEST_REBUTTAL = 4000;

/** Keeps the fixer's arguments against a review for the next reviewer. An account of what it did is no argument. */
function recordRebuttal(run: Run, { report, changedFiles }: ExecutorRound): void {
  const review = run.review_history.at(-1);
  if (!report || !review) return;
  const { done, not_done, why } = report.context_summary;
  const disputes = report.disputes?.map(({ criterion, reason }) => `${criterion}: ${reason}`) ?? [];
  const said = [review.rebuttal, ...disputes, !changedFiles && done, not_done, why, ...report.errors];
  review.rebuttal = clip([...new Set(said)].filter(Boolean).join("\n"), LONGEST_REBUTTAL) || undefined;
}

/** The tests that a commit switches off, less those that were off before a follow-up began, as by a person's commit. */
export async function switchedOffByWork({ writer, checks }: ExecuteParts, commit: string): Promise<string[]> {
  const gone = switchedOff(writer.run, await checks.runCi(commit));
  const origin = writer.run.follow.current?.origin;
  const earlier = gone.length > 0 && origin ? switchedOff(writer.run, await checks.runCi(origin)) : [];
  return gone.filter((name) => !earlier.includes(name));
}

/** One round of the fixer. Its work is not trusted: the checks and a review come after it. */
export async function fixRound(parts: ExecuteParts, fix: Fix): Promise<void> {
  const { repo, config, writer, checks, executor } = parts;
  const before = writer.run;
  const head = headOf(before);
  const failedBefore = mayEscalate(config, fix) && earlierFailure(before, fix, config.agents.reviewer.max_iterations);
  if (failedBefore) return writer.save("escalate the fix", await fixEscalation(parts, failedBefore));

  const round = await executor.round({
    taskId: null,
    escalated: fix.escalated,
    from: head,
    parent: head,
    check: async (commit, signal) => {
      const results = await checks.runCommands(commit, commandsOf(dueCriteria(before)), { signal });
      const ci = await checks.runCi(commit);
      const gone = await switchedOffByWork(parts, commit);
      const judged = ci && gone.length > 0 ? { ...ci, passed: false, output: switchedOffText(gone) } : ci;
      return [...new Set([...results, ci?.passed ? judged : ci])].filter((result) => result !== null);
    },
    salvage: (commit) => writer.withNextSave((run) => void (run.head_commit = commit)),
  });

  const status = round.objection === null ? round.report?.execution_status : undefined;
  const madeProgress = status === "partial" && round.changedFiles && !round.report?.disputes?.length;
  const unfinished = (status === undefined || madeProgress) && fix.rounds + 1 < config.ci.max_fixes;
  const why = clip(
    round.report?.context_summary.why || round.report?.disputes?.[0]?.reason || round.stopped || "It gave no reason.",
    300,
  );
  const goesOn = unfinished && (fix.cause === "review" || fix.cause === "request");
  // A dispute is for the next reviewer to rule on, and red checks come back through `sendBack`.
  const hasFailed =
    !goesOn &&
    status !== "success" &&
    !round.report?.disputes?.length &&
    fix.cause !== "checks" &&
    fix.cause !== "base";
  const escalate =
    hasFailed && mayEscalate(config, fix)
      ? await fixEscalation(parts, "it did not finish the fix", round.commit)
      : null;
  const onlyAnswers =
    fix.cause === "request" && !goesOn && !escalate && !round.changedFiles && (await addsNothing(repo, writer.run));
  await writer.save("fix", (run) => {
    if (run.follow.current && round.report && !escalate) recordAnswers(run.follow.current, round.report);
    if (fix.cause === "review" && !escalate) recordRebuttal(run, round);
    fileReported(run, dueCriteria(run), round.report);
    if (round.changedFiles || fix.cause === "proof") keepAccount(run, accountIn(round.report, round.openNotes));
    run.fix = { ...fix, objection: round.objection, rounds: fix.rounds + 1 };
    if (round.changedFiles) {
      run.head_commit = round.commit;
      recordFixWork(run, fix, round.changes);
    }
    if (escalate) return escalate(run);
    if (goesOn) return;
    // The fixer only answered questions, so there is nothing to check or review.
    if (onlyAnswers) return status === "success" ? enterPhase(run, "reconciling", new Date()) : undefined;
    const review = run.review_history.at(-1);
    if (fix.cause === "review" && run.head_commit === review?.commit)
      addNotice(run, `The fixer changed nothing after review round ${run.review_count} failed. ${why}`);
    enterPhase(run, "executing", new Date());
  });
  writer.say(round.changedFiles ? "the fixer changed the work" : "the fixer changed nothing");

  const failures = status === "success" && !onlyAnswers ? (await checks.runAll(headOf(writer.run))).failures : null;
  const outcome =
    status === "partial" ? "advanced" : status === "success" && failures === null ? "accepted" : "rejected";
  writer.withNextSave((run, draft) =>
    round.record(run, draft, outcome, round.objection ?? failures, steersOfFix(round.report)),
  );
  if (onlyAnswers && status !== "success")
    throw new Failure("no_change", `The fixer could not make the change. ${why}`);
  if (writer.run.phase === "fixing") await writer.save("fix goes on");
}

/**
 * The work fails its checks. It goes back to the fixer, unless that is stuck: then the arbiter looks at the checks, then
 * a stronger model has its turn, and then the run stops.
 */
export async function sendBack(
  parts: ExecuteParts,
  checked: Awaited<ReturnType<Checks["runAll"]>>,
  failedChecks: string | null,
  gone: string[],
): Promise<void> {
  const { repo, log, config, writer, workspaces, checks } = parts;
  const { fix } = writer.run;
  const head = headOf(writer.run);
  const failures = [failedChecks, gone.length > 0 && switchedOffText(gone)].filter(Boolean).join("\n\n");
  const rounds = fix?.cause === "checks" || fix?.cause === "base" ? fix.rounds : 0;
  const failing = failingIn(checked.results, dueCriteria(writer.run));
  const key = failureKey(await repo.git.treeOf(head), failing);
  const isRepeat = rounds > 0 && key === fix?.last_failure;
  const isStuck = isRepeat || rounds >= config.ci.max_fixes;
  writer.withNextSave(checked.record);

  if (isStuck && failing.length > 0) await writer.save("checks fail", (run) => doubtCriteria(run, failing));
  if (disputesOn(writer.run, failing, null).length > 0) {
    return settleDisputes(parts, failing, head, (run, { amended, kept }) => {
      if (run.fix) Object.assign(run.fix, { objection: kept || run.fix.objection }, amended && { rounds: 0 });
    });
  }

  if (disputesAbout(writer.run, gone, "open").length > 0) return settleTestDisputes(parts, gone);

  log.detail("The failing checks", failures);
  if (isStuck && !mayEscalate(config, fix)) {
    await checks.baseResults.forget();
    // If a person resumes the run, the fixer gets more rounds.
    writer.withNextSave((run) => void (run.fix &&= { ...run.fix, rounds: 0 }));
    const how = isRepeat
      ? "a round in which the fixer changed nothing"
      : `the fixer's last round (ci.max_fixes is ${rounds})`;
    const origin = originText(workspaces.commands);
    const guess =
      failedChecks === null ? "" : origin && ` If CI${origin} is wrong for this repository, set ci.command.`;
    const summary = `The checks still fail after ${how}. The work is kept.${guess}`;
    throw deadlock(writer.run, failing, failures, gone) ?? new Failure("ci_failed", `${summary}\n\n${failures}`);
  }
  const refusals = disputesAbout(writer.run, gone, "ruled").map(
    ({ name, answer }) => `The arbiter has ruled that ${name} must run. ${answer}`,
  );
  const escalate = isStuck ? await fixEscalation(parts, "its fixes left the checks failing") : null;
  const detail = [
    hasLaterSprint(writer.run) &&
      `Sprint ${openSprint(writer.run)?.number} is not accepted. Mend only this: later sprints do the rest of the plan.`,
    failedChecks !== null && "On a clean checkout of the work, these commands fail:",
    failures,
  ];
  await writer.save("checks fail", (run) => {
    run.fix = {
      cause: "checks",
      detail: detail.filter(Boolean).join("\n\n"),
      objection: [fix?.objection, ...refusals].filter(Boolean).join("\n") || null,
      conflicts: fix?.conflicts ?? [],
      rounds,
      last_failure: key,
      escalated: fix?.escalated,
    };
    escalate?.(run);
    enterPhase(run, "fixing", new Date());
  });
  if (!escalate) writer.say("the checks fail, so the work goes back to the executor");
}
