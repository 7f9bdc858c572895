import type { AgentEvent, Outcome } from "../agent/context.js";
import { runExecutor } from "../agent/executor.js";
import { changesBetween, commitTree } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import type { Assignment } from "../run/assignment.js";
import { PROTOCOL_VERSION, reportSchema, type Report } from "../run/protocol.js";
import { rememberRound, rollingContext } from "../run/rolling.js";
import type { CheckResult, Run } from "../run/schema.js";
import { agentContext } from "./conversation.js";
import type { Job } from "./job.js";

export interface RoundOrder {
  current: Assignment["current"];
  /** The commit that the worktree starts as, and the parent of the commit that the round makes. */
  from: string;
  parent: string;
  check(commit: string, signal: AbortSignal): Promise<CheckResult[]>;
  /** Called with the work so far when the round is cut short by something outside it. */
  salvage(commit: string): void;
}

export interface Round {
  /** Null when the executor gave none; `stopped` then says why. */
  report: Report | null;
  stopped: string | null;
  commit: string;
  changedFiles: boolean;
  /** Adds the round to the run's rolling context. */
  remember(run: Run, accepted: boolean): void;
}

function assignmentFor({ run, config }: Job, round: number, current: Assignment["current"]): Assignment {
  return {
    protocol_version: PROTOCOL_VERSION,
    trace_id: `${run.trace_id}-${round}`,
    round,
    permanent: {
      issue: { title: run.title, body: run.body },
      goal: run.plan?.summary ?? run.title,
      constraints: run.plan?.constraints ?? [],
      ci_command: run.plan?.ci_command ?? null,
    },
    rolling: rollingContext(run, current.task.task_id, config.tasks.rolling_summaries),
    current,
  };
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

/** One conversation with the executor in a worktree of its own. What comes out is a report and a commit, unjudged. */
export async function executorRound(job: Job, order: RoundOrder): Promise<Round> {
  const { git } = job.host;
  const { task } = order.current;
  const number = job.meter.startRound();
  const assignment = assignmentFor(job, number, order.current);
  const worktree = await (await job.workspaces()).working(order.from);
  const snapshot = async () =>
    commitTree(git, await worktree.snapshot(), [order.parent], `Work of round ${number}`, new Date());
  const written: string[] = [];
  const notes: string[] = [];
  const onEvent = (event: AgentEvent) => {
    if (event.type === "wrote") written.push(event.path);
    if (event.type === "note") notes.push(event.text);
  };

  let outcome: Outcome<Report>;
  let commit: string;
  try {
    outcome = await withinTime(job, task.timeout_ms, async (signal) => {
      const context = await agentContext(job, {
        role: "executor",
        workbench: worktree,
        commit: order.from,
        signal,
        onEvent,
      });
      return runExecutor(context, assignment, async () => order.check(await snapshot(), signal));
    });
    commit = await snapshot();
  } catch (error) {
    const soFar = await snapshot().catch(() => null);
    if (soFar !== null && (await git.treeOf(soFar)) !== (await git.treeOf(order.from))) order.salvage(soFar);
    throw error;
  } finally {
    await worktree.dispose();
  }

  const report = outcome.kind === "submitted" ? outcome.value : null;
  const stopped = outcome.kind === "stopped" ? outcome.reason : null;
  const told = report ?? reportSchema.parse({ execution_status: "failed", context_summary: { why: stopped } });
  const changes = await changesBetween(git, order.from, commit);
  const generated = pathMatcher(job.config.git.two_commit_exclude);
  const named = [...written, ...told.outputs].map((path) => path.replace(/^\.\/|\/$/g, ""));
  const claimed = (path: string) => generated(path) || named.some((name) => `${path}/`.startsWith(`${name}/`));
  const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
  return {
    report,
    stopped,
    commit,
    changedFiles: changes.length > 0,
    remember(run, accepted) {
      const suggestions = [...told.suggestions, ...notes];
      rememberRound(run, { round: number, task_id: task.task_id, accepted }, { ...told, suggestions });
      run.unclaimed_paths = [...new Set([...run.unclaimed_paths, ...added])].filter((path) => !claimed(path));
    },
  };
}
