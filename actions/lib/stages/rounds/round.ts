import { changesBetween, type Change } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { countOutcome, countScheduled, type RoundOutcome } from "../../run/metrics.js";
import { reportSchema, type Report } from "../../run/protocol.js";
import { rememberRound } from "../../run/rolling.js";
import type { Run } from "../../run/schema.js";
import type { StateDraft } from "../../state/draft.js";
import { doubtFailures } from "../evidence/checks.js";
import type { Job } from "../job/job.js";
import { lostFileLines, noteLeftOut } from "./left-out.js";
import { seatExecutor, type RoundOrder } from "./sitting.js";
import { needsProtectedPaths } from "./vetting.js";

export interface Round {
  /** Null when the executor gave none; `stopped` then says why. */
  report: Report | null;
  stopped: string | null;
  /** What Harness took out of the work, which no report can then make acceptable. */
  objection: string | null;
  commit: string;
  changedFiles: boolean;
  /** Adds what Harness made of the round to the rolling context, the metrics and the trace. */
  record(run: Run, draft: StateDraft, outcome: RoundOutcome, rejection: string | null): void;
}

/** Notes the new files that no agent has named, among which build output is looked for later. */
function noteUnclaimed(job: Job, changes: Change[], named: string[]): void {
  const generated = pathMatcher(job.config.git.two_commit_exclude);
  const names = named.map((path) => path.replace(/^\.\/|\/$/g, ""));
  const isClaimed = (path: string) => generated(path) || names.some((name) => `${path}/`.startsWith(`${name}/`));
  const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
  job.claim.defer((run) => {
    run.unclaimed_paths = [...new Set([...run.unclaimed_paths, ...added])].filter((path) => !isClaimed(path));
  });
}

/** One executor round and its bookkeeping. What comes out is a report and a commit, for the caller to judge. */
export async function executorRound(job: Job, order: RoundOrder): Promise<Round> {
  doubtFailures(job);
  const { number, tracer, outcome, work, claimed, leftOut } = await seatExecutor(job, order);
  const report = outcome.kind === "submitted" ? outcome.value : null;
  const stopped = outcome.kind === "stopped" ? outcome.reason : null;
  const told = report ?? reportSchema.parse({ execution_status: "failed", context_summary: { why: stopped } });
  const ms = tracer.elapsedMs;
  tracer.end(report?.execution_status ?? "stopped", told.context_summary.done, stopped ? [stopped] : told.errors);
  job.claim.defer((run) => countScheduled(run.metrics, report !== null, ms));

  const { commit, objection, protectedWork } = work;
  const changes = await changesBetween(job.host.git, order.from, commit);
  noteUnclaimed(job, changes, claimed);
  noteLeftOut(job, leftOut, changes);
  if (protectedWork && job.run.warned_of_protected_paths) {
    order.salvage(commit);
    throw needsProtectedPaths(protectedWork);
  }
  if (protectedWork) job.claim.defer((run) => void (run.warned_of_protected_paths = true));

  const record: Round["record"] = (run, draft, judged, rejection) => {
    countOutcome(run.metrics, judged);
    tracer.judge(run, draft, judged, rejection);
    const round = { round: number, task_id: order.trigger.task_id ?? "fix", accepted: judged === "accepted" };
    rememberRound(run, round, { ...told, suggestions: [...lostFileLines(leftOut), ...told.suggestions] });
  };
  return { report, stopped, objection, commit, changedFiles: changes.length > 0, record };
}
