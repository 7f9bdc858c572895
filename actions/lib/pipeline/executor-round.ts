import { posix } from "node:path";
import type { AgentEvent, Outcome } from "../agent/context.js";
import { runExecutor } from "../agent/roles/executor.js";
import { leftOutAmong } from "../agent/tools/workspace-path.js";
import { messageOf } from "../base/failure.js";
import { clip, someOf } from "../base/text.js";
import { timeLimitOf } from "../config/limits.js";
import { doubtFailures } from "../evidence/checks.js";
import { needsProtectedPaths, vet, type Vetted } from "../evidence/diff-policy.js";
import { changesBetween, commitTree, type Change } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { countOutcome, countScheduled, type RoundOutcome } from "../run/metrics.js";
import { reportSchema, type Report } from "../run/protocol.js";
import type { CheckResult, Run } from "../run/schema.js";
import { addNotice } from "../run/transitions.js";
import { agentContext } from "../runtime/agent-runner.js";
import type { Job } from "../runtime/run-writer.js";
import { Tracer } from "../runtime/tracer.js";
import type { StateDraft } from "../state/draft.js";
import type { LeftOut } from "../workspace/workbench.js";
import type { Worktree } from "../workspace/workspaces.js";
import { assignmentFor, rememberRound, requirementSections, workOf, type Trigger } from "./assignment.js";
import { outsideProgram, runOutside } from "./outside-executor.js";
import { ownChecks } from "./own-checks.js";

const noticeOf = ({ path, reason }: LeftOut) => `The executor wrote ${path}, which is not committed: ${reason}.`;
const pathIn = (notice: string) => /^The executor wrote (.*?), which is not committed: /s.exec(notice)?.[1];

/**
 * Names the files that the executor meant to add and the commit lacks. They do not outlive their round, so a later
 * round that adds a file of the same name has moved one or un-ignored it, and its notice goes.
 */
export function noteLeftOut(job: Job, files: LeftOut[], changes: Change[]): void {
  const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
  const addedNames = new Set(added.map((path) => posix.basename(path)));
  const isMended = (path: string) =>
    addedNames.has(posix.basename(path)) || added.some((file) => file.startsWith(`${path}/`));
  const notices = files.map((file) => job.host.secrets.redact(noticeOf(file)));
  for (const notice of notices) job.say(notice);
  job.claim.defer((run) => {
    run.notices = run.notices.filter((notice) => {
      const path = pathIn(notice);
      return path === undefined || !isMended(path);
    });
    for (const notice of notices) addNotice(run, notice);
  });
}

/** For later rounds, whose trees lack these files. */
export function lostFileLines(files: LeftOut[]): string[] {
  return files.map(({ path, reason, advice }) => `${path} was not committed and is gone, because ${reason}. ${advice}`);
}

/**
 * Sends back a round that edited a submodule. A build may write there too, so a file is objected to only once a job,
 * and a new one only if the agent wrote it with a file tool. The log names them all.
 */
export async function withSubmoduleObjection<Work extends { objection: string | null }>(
  job: Job,
  worktree: Worktree,
  written: string[],
  work: Work,
): Promise<Work> {
  const { changed, added } = await worktree.submoduleEdits();
  if (changed.length + added.length === 0) return work;
  const leftOut = (paths: string[]) =>
    job.host.secrets.redact(`Harness left out ${someOf(paths)}. A submodule's files belong to another repository.`);
  job.host.log.warn(`${job.run.issue_id}: ${leftOut([...changed, ...added])}`);

  const objected = await job.once("submodule edits", () => Promise.resolve(new Set<string>()));
  const edits = [...changed, ...added.filter((path) => written.includes(path))].filter((path) => !objected.has(path));
  if (edits.length === 0) return work;
  for (const path of edits) objected.add(path);
  const objection = `${leftOut(edits)} Make the change outside it, or report that the task cannot be done here.`;
  return { ...work, objection: [work.objection, objection].filter(Boolean).join("\n") };
}

export interface RoundOrder {
  trigger: Trigger;
  /** The commit that the worktree starts as, and the parent of the commit that the round makes. */
  from: string;
  parent: string;
  check(commit: string, signal: AbortSignal): Promise<CheckResult[]>;
  /** Called with the work so far when the round is cut short by something outside it. */
  salvage(commit: string): void;
}

/** What an executor left behind, before anyone has judged it. */
export interface Sitting {
  number: number;
  tracer: Tracer;
  outcome: Outcome<Report>;
  work: Vetted & { commit: string };
  /** The paths that it wrote itself, or named in its report. */
  claimed: string[];
  /** Those of them that are not in the commit. */
  leftOut: LeftOut[];
}

/** The task's own time limit ends the round, not the run. */
async function withinTime(
  job: Job,
  limitMs: number | null | undefined,
  talk: (signal: AbortSignal) => Promise<Outcome<Report>>,
) {
  const timer = new AbortController();
  const timeout = limitMs ? setTimeout(() => timer.abort(), Math.min(limitMs, 2 ** 31 - 1)) : undefined;
  try {
    return await talk(AbortSignal.any([job.signal, timer.signal]));
  } catch (error) {
    if (job.signal.aborted || !timer.signal.aborted) throw error;
    return { kind: "stopped" as const, reason: `The round passed the task's time limit of ${limitMs} ms.` };
  } finally {
    clearTimeout(timeout);
  }
}

/** One conversation with the executor, in a worktree of its own. */
export async function seatExecutor(job: Job, order: RoundOrder): Promise<Sitting> {
  const { git } = job.host;
  const current = workOf(job.run, order.trigger);
  const { task } = current;
  const number = job.meter.startRound();
  const worktree = await (await job.workspaces()).working(order.from);
  const purpose = `task ${task.task_id} (${clip(task.title, 200)})`;
  const tracer = new Tracer(job, "executor", { purpose, task_id: task.task_id, commit: order.from });
  const assignment = assignmentFor(job, current, tracer.id, number);
  const snapshot = async () => {
    const vetted = await vet(job, await worktree.snapshot(), order.from);
    const commit = await commitTree(git, vetted.tree, [order.parent], `Work of round ${number}`, new Date());
    return { ...vetted, commit };
  };
  const written: string[] = [];
  const onEvent = (event: AgentEvent) => {
    if (event.type === "wrote") written.push(event.path);
  };

  try {
    const outcome = await withinTime(job, timeLimitOf(task, job.config), async (signal) => {
      const context = await agentContext(job, { tracer, workbench: worktree, signal, onEvent });
      const program = await outsideProgram(job);
      if (program) return runOutside(job, program, context, assignment);
      const check = async () => withOwnChecks(job, order, (await snapshot()).commit, signal);
      return runExecutor(context, assignment, check, requirementSections(job.run, current), written);
    });
    const claimed = [...written, ...(outcome.kind === "submitted" ? outcome.value.outputs : [])];
    const work = await withSubmoduleObjection(job, worktree, written, await snapshot());
    return { number, tracer, outcome, work, claimed, leftOut: await leftOutAmong(worktree, claimed) };
  } catch (error) {
    tracer.end("interrupted", "", [messageOf(error)]);
    const soFar = await snapshot().catch(() => null);
    if (soFar !== null && soFar.tree !== (await git.treeOf(order.from))) order.salvage(soFar.commit);
    throw error;
  } finally {
    await worktree.dispose();
  }
}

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

/** For the executor's `check` tool, so that it learns of a fault before its round ends. */
export async function withOwnChecks(job: Job, order: RoundOrder, commit: string, signal: AbortSignal) {
  return [...(await ownChecks(job, commit)), ...(await order.check(commit, signal))];
}
