import { posix } from "node:path";
import type { AgentEvent, AgentOutcome } from "../agent/context.js";
import { runExecutor } from "../agent/roles/executor.js";
import { leftOutAmong } from "../agent/tools/workspace-path.js";
import { Failure, messageOf } from "../base/failure.js";
import { once } from "../base/once.js";
import { clip, someOf } from "../base/text.js";
import { timeLimitOf } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import type { Checks } from "../evidence/checks.js";
import { applyDiffPolicy, needsProtectedPaths, type AllowedWork } from "../evidence/diff-policy.js";
import { changesBetween, commitTree, type Change } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { countOutcome, countScheduled, type RoundOutcome } from "../run/metrics.js";
import { reportSchema, type Report } from "../run/protocol.js";
import type { CheckResult, Run } from "../run/schema.js";
import { fileTestDisputes } from "../run/switched-off.js";
import type { Steer } from "../run/trace.js";
import { addNotice } from "../run/transitions.js";
import type { AgentRunner } from "../runtime/agent-runner.js";
import type { Host } from "../runtime/host.js";
import type { JobWorkspaces } from "../runtime/job-workspaces.js";
import type { RunWriter } from "../runtime/run-writer.js";
import type { Tracer } from "../runtime/tracer.js";
import type { StateDraft } from "../state/draft.js";
import type { LeftOut } from "../workspace/workbench.js";
import type { Worktree } from "../workspace/workspaces.js";
import { assignmentFor, rememberRound, requirementSections, workOf } from "./assignment.js";
import { mayEscalate } from "./escalate.js";
import { openProgram, runOutside } from "./outside-executor.js";

interface RoundRequest {
  /** Null for the fix that is due. */
  taskId: string | null;
  escalated?: boolean;
  /** The commit that the worktree starts as. */
  from: string;
  /** The parent of the commit that the round makes. */
  parent: string;
  /** What the executor's `check` tool runs. */
  check(commit: string, signal: AbortSignal): Promise<CheckResult[]>;
  /** Called with the work so far when the round is cut short by something outside it. */
  salvage(commit: string): void;
}

/** The raw result of one conversation with the executor, before it is judged. */
interface RoundWork {
  number: number;
  tracer: Tracer;
  outcome: AgentOutcome<Report>;
  work: AllowedWork & { commit: string };
  /** The paths that it wrote itself, or named in its report. */
  named: string[];
  openNotes: string[];
  /** The named paths that are not in the commit, such as ignored files. */
  leftOut: LeftOut[];
}

export interface ExecutorRound {
  /** Null when the executor gave none; `stopped` then says why. */
  report: Report | null;
  stopped: string | null;
  /** Why Harness took files out of the work. If this is set, the round is rejected whatever it reports. */
  objection: string | null;
  commit: string;
  changedFiles: boolean;
  changes: Change[];
  /** The points that it left open with the `note` tool. */
  openNotes: string[];
  /** Adds Harness's judgement of the round to the rolling context, the metrics and the trace. */
  record(run: Run, draft: StateDraft, outcome: RoundOutcome, rejection: string | null, steers: Steer[]): void;
}

interface ExecutorParts extends Pick<Host, "repo" | "machine" | "log" | "secrets"> {
  config: Config;
  writer: RunWriter;
  workspaces: JobWorkspaces;
  checks: Checks;
  agents: AgentRunner;
}

/** Runs the executor, built in or outside, and turns what it wrote into a commit. */
export class Executor {
  private readonly refusedSubmoduleEdits = new Set<string>();

  constructor(private readonly parts: ExecutorParts) {}

  /** The program of `agents.executor.command`, or null for the built-in executor. */
  readonly outsideProgram = once(async () => {
    const { config, writer, workspaces } = this.parts;
    const { command, extra_args: args } = config.agents.executor;
    return command === undefined
      ? null
      : openProgram(this.parts, await workspaces.forBase(), writer.run, { command, args });
  });

  /** One round and its bookkeeping. What comes out is a report and a commit, for the caller to judge. */
  async round(request: RoundRequest): Promise<ExecutorRound> {
    const { repo, secrets, config, writer, checks } = this.parts;
    checks.markFailuresStale();
    const { number, tracer, outcome, work, named, openNotes, leftOut } = await this.converse(request);
    const report = outcome.kind === "submitted" ? outcome.value : null;
    const stopped = outcome.kind === "stopped" ? outcome.reason : null;
    const summary = report ?? reportSchema.parse({ execution_status: "failed", context_summary: { why: stopped } });
    const ms = tracer.elapsedMs;
    tracer.end(
      report?.execution_status ?? "stopped",
      summary.context_summary.done,
      stopped ? [stopped] : summary.errors,
    );

    const { commit, objection, protectedWork } = work;
    const changes = await changesBetween(repo.git, request.from, commit);
    const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
    const notices = leftOut.map((file) => secrets.redact(leftOutNotice(file)));
    for (const notice of notices) writer.say(notice);
    // Not part of `record`: these hold even if the job stops before the round is judged.
    writer.withNextSave((run) => {
      countScheduled(run.metrics, report !== null, ms);
      noteUnclaimed(run, config, added, named);
      noteLeftOut(run, added, notices);
      fileTestDisputes(run, report);
      if (protectedWork) run.warned_of_protected_paths = true;
    });
    if (protectedWork && writer.run.warned_of_protected_paths) {
      request.salvage(commit);
      throw needsProtectedPaths(protectedWork);
    }

    const record: ExecutorRound["record"] = (run, draft, judged, rejection, steers) => {
      countOutcome(run.metrics, judged);
      tracer.judge(run, draft, judged, rejection, steers);
      const round = { round: number, task_id: request.taskId ?? "fix", accepted: judged === "accepted" };
      const lost = leftOut.map(
        ({ path, reason, advice }) => `${path} was not committed and is gone, because ${reason}. ${advice}`,
      );
      rememberRound(run, round, { ...summary, suggestions: [...lost, ...summary.suggestions] });
    };
    return { report, stopped, objection, commit, changedFiles: changes.length > 0, changes, openNotes, record };
  }

  /** One conversation with the executor, in a worktree of its own. The caller ends its trace. */
  async converse(request: RoundRequest): Promise<RoundWork> {
    const { repo, machine, secrets, config, writer, workspaces, checks, agents } = this.parts;
    const { git } = repo;
    const current = workOf(writer.run, request.taskId);
    const { task } = current;
    const number = writer.meter.startRound();
    const worktree = await (await workspaces.forBase()).openWritable(request.from);
    const purpose = `task ${task.task_id} (${clip(task.title, 200)})`;
    const tracer = agents.startTrace({
      role: "executor",
      purpose,
      taskId: task.task_id,
      commit: request.from,
      escalated: request.escalated,
    });
    const assignment = assignmentFor(writer.run, config, current, tracer.id, number);
    const snapshot = async () => {
      const tree = await worktree.snapshot();
      const allowed = await applyDiffPolicy({ git, secrets, config }, writer.run, tree, request.from);
      const commit = await commitTree(git, allowed.tree, [request.parent], `Work of round ${number}`, new Date());
      return { ...allowed, commit };
    };
    const written: string[] = [];
    const openNotes: string[] = [];
    const onEvent = (event: AgentEvent) => {
      if (event.type === "wrote") written.push(event.path);
      if (event.type === "note" && event.open) openNotes.push(event.text);
    };

    try {
      const limitMs = timeLimitOf(task, config);
      // Waiting for setup must not use up the task's time.
      if (limitMs) await worktree.setUp();
      const outcome = await withinTime(writer.signal, limitMs, async (signal) => {
        const context = await agents.context(tracer, worktree, { signal, onEvent });
        const program = await this.outsideProgram();
        if (program) return runOutside(machine, program, context, assignment, writer.run);
        const check = async () => {
          const { commit } = await snapshot();
          return [...(await checks.builtIn(commit, writer.run.base_commit)), ...(await request.check(commit, signal))];
        };
        const requirements = requirementSections(writer.run, current);
        return runExecutor(context, assignment, check, requirements, written, writer.run.clarifications);
      }).catch((error: unknown) => {
        // Work that this model has no room for is a failed round while a stronger model is left to try.
        if (!(error instanceof Failure && error.code === "too_large" && mayEscalate(config, request))) throw error;
        return { kind: "stopped" as const, reason: "The work does not fit in the context of the executor's model." };
      });
      const named = [...written, ...(outcome.kind === "submitted" ? outcome.value.outputs : [])];
      const work = await snapshot();
      const refusal = await this.submoduleObjection(worktree, written);
      if (refusal) work.objection = [work.objection, refusal].filter(Boolean).join("\n");
      return { number, tracer, outcome, work, named, openNotes, leftOut: await leftOutAmong(worktree, named) };
    } catch (thrown) {
      const error = await workspaces.blameFullDisk(thrown);
      tracer.end("interrupted", "", [messageOf(error)]);
      const soFar = await snapshot().catch(() => null);
      if (soFar !== null && soFar.tree !== (await git.treeOf(request.from))) request.salvage(soFar.commit);
      throw error;
    } finally {
      await worktree.dispose();
    }
  }

  /**
   * A build may write in a submodule too. So a file is objected to only once a job, and a new one only if the agent
   * wrote it with a file tool. The log names them all.
   */
  private async submoduleObjection(worktree: Worktree, written: string[]): Promise<string | null> {
    const { log, secrets, writer } = this.parts;
    const { changed, added } = await worktree.submoduleEdits();
    if (changed.length + added.length === 0) return null;
    const leftOut = (paths: string[]) =>
      secrets.redact(`Harness left out ${someOf(paths)}. A submodule's files belong to another repository.`);
    log.warn(`${writer.run.issue_id}: ${leftOut([...changed, ...added])}`);
    const edits = [...changed, ...added.filter((path) => written.includes(path))].filter(
      (path) => !this.refusedSubmoduleEdits.has(path),
    );
    if (edits.length === 0) return null;
    for (const path of edits) this.refusedSubmoduleEdits.add(path);
    return `${leftOut(edits)} Make the change outside it, or report that the task cannot be done here.`;
  }
}

/** The task's own time limit ends the round, not the run. */
async function withinTime(
  jobSignal: AbortSignal,
  limitMs: number | null,
  talk: (signal: AbortSignal) => Promise<AgentOutcome<Report>>,
) {
  const timer = new AbortController();
  const timeout = limitMs ? setTimeout(() => timer.abort(), Math.min(limitMs, 2 ** 31 - 1)) : undefined;
  try {
    return await talk(AbortSignal.any([jobSignal, timer.signal]));
  } catch (error) {
    if (jobSignal.aborted || !timer.signal.aborted) throw error;
    return { kind: "stopped" as const, reason: `The round passed the task's time limit of ${limitMs} ms.` };
  } finally {
    clearTimeout(timeout);
  }
}

/** Notes the new files that no agent has named. They may be build output, which `verify` later leaves out. */
function noteUnclaimed(run: Run, config: Config, added: string[], named: string[]): void {
  const generated = pathMatcher(config.git.two_commit_exclude);
  const names = named.map((path) => path.replace(/^\.\/|\/$/g, ""));
  const isNamed = (path: string) => generated(path) || names.some((name) => `${path}/`.startsWith(`${name}/`));
  run.unclaimed_paths = [...new Set([...run.unclaimed_paths, ...added])].filter((path) => !isNamed(path));
}

const leftOutNotice = ({ path, reason }: LeftOut) => `The executor wrote ${path}, which is not committed: ${reason}.`;

/**
 * Adds a notice for each file that was written but not committed. If this round commits a file of the same name as in an
 * earlier notice, the executor has moved that file or stopped ignoring it, so the earlier notice is removed.
 */
function noteLeftOut(run: Run, added: string[], notices: string[]): void {
  const addedNames = new Set(added.map((path) => posix.basename(path)));
  const isMended = (path: string) =>
    addedNames.has(posix.basename(path)) || added.some((file) => file.startsWith(`${path}/`));
  run.notices = run.notices.filter((notice) => {
    const path = /^The executor wrote (.*?), which is not committed: /s.exec(notice)?.[1];
    return path === undefined || !isMended(path);
  });
  for (const notice of notices) addNotice(run, notice);
}
