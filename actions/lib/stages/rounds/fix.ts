import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { recordAnswers } from "../../run/follow-asks.js";
import type { Fix } from "../../run/schema.js";
import { commandsOf, criteriaOf } from "../../run/tasks.js";
import { addNotice, enterPhase, headOf } from "../../run/transitions.js";
import { runChecks } from "../evidence/checks.js";
import { runCi } from "../evidence/ci.js";
import { checkEverything } from "../evidence/verify.js";
import { addsNothing } from "../follow/pull.js";
import type { Job } from "../job/job.js";
import { executorRound } from "./round.js";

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
