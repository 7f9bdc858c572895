import type { AgentEvent, Outcome } from "../../agent/context.js";
import { runExecutor } from "../../agent/executor.js";
import { changesBetween, commitTree } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { Assignment } from "../../run/assignment.js";
import { clip } from "../../run/clip.js";
import { messageOf } from "../../run/failure.js";
import { countOutcome, countScheduled, type RoundOutcome } from "../../run/metrics.js";
import { PROTOCOL_VERSION, reportSchema, type Report } from "../../run/protocol.js";
import { rememberRound, rollingContext } from "../../run/rolling.js";
import type { CheckResult, Run } from "../../run/schema.js";
import type { StateDraft } from "../../state/draft.js";
import { agentContext } from "../job/conversation.js";
import type { Job } from "../job/job.js";
import { Tracer } from "../job/tracer.js";
import { outsideProgram, runOutside } from "./inner-harness.js";
import { needsProtectedPaths, vet, type Vetted } from "./vetting.js";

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
  /** What Harness took out of the work, which no report can then make acceptable. */
  objection: string | null;
  commit: string;
  changedFiles: boolean;
  /** Adds what Harness made of the round to the rolling context, the metrics and the trace. */
  record(run: Run, draft: StateDraft, outcome: RoundOutcome, rejection: string | null): void;
}

function assignmentFor(
  { run, config }: Job,
  traceId: string,
  round: number,
  current: Assignment["current"],
): Assignment {
  return {
    protocol_version: PROTOCOL_VERSION,
    trace_id: traceId,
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
  const worktree = await (await job.workspaces()).working(order.from);
  const purpose = `task ${task.task_id} (${clip(task.title, 200)})`;
  const tracer = new Tracer(job, "executor", { purpose, task_id: task.task_id, commit: order.from });
  const assignment = assignmentFor(job, tracer.id, number, order.current);
  const snapshot = async () => {
    const vetted = await vet(job, await worktree.snapshot(), order.from);
    return {
      ...vetted,
      commit: await commitTree(git, vetted.tree, [order.parent], `Work of round ${number}`, new Date()),
    };
  };
  const written: string[] = [];
  const notes: string[] = [];
  const onEvent = (event: AgentEvent) => {
    if (event.type === "wrote") written.push(event.path);
    if (event.type === "note") notes.push(event.text);
  };

  let outcome: Outcome<Report>;
  let work: Vetted & { commit: string };
  try {
    outcome = await withinTime(job, task.timeout_ms, async (signal) => {
      const context = await agentContext(job, {
        tracer,
        workbench: worktree,
        signal,
        onEvent,
      });
      const program = await outsideProgram(job);
      if (program) return runOutside(job, program, context, assignment);
      return runExecutor(context, assignment, async () => order.check((await snapshot()).commit, signal));
    });
    work = await snapshot();
  } catch (error) {
    tracer.end("interrupted", "", [messageOf(error)]);
    const soFar = await snapshot().catch(() => null);
    if (soFar !== null && soFar.tree !== (await git.treeOf(order.from))) order.salvage(soFar.commit);
    throw error;
  } finally {
    await worktree.dispose();
  }

  const report = outcome.kind === "submitted" ? outcome.value : null;
  const stopped = outcome.kind === "stopped" ? outcome.reason : null;
  const told = report ?? reportSchema.parse({ execution_status: "failed", context_summary: { why: stopped } });
  const ms = tracer.elapsedMs;
  tracer.end(report?.execution_status ?? "stopped", told.context_summary.done, stopped ? [stopped] : told.errors);
  job.claim.defer((run) => countScheduled(run.metrics, report !== null, ms));
  const { commit, objection, protectedWork } = work;
  if (protectedWork && job.run.warned_of_protected_paths) {
    order.salvage(commit);
    throw needsProtectedPaths(protectedWork);
  }
  if (protectedWork) job.claim.defer((run) => void (run.warned_of_protected_paths = true));
  const changes = await changesBetween(git, order.from, commit);
  const generated = pathMatcher(job.config.git.two_commit_exclude);
  const named = [...written, ...told.outputs].map((path) => path.replace(/^\.\/|\/$/g, ""));
  const claimed = (path: string) => generated(path) || named.some((name) => `${path}/`.startsWith(`${name}/`));
  const added = changes.filter(({ kind }) => kind === "added").map(({ path }) => path);
  job.claim.defer((run) => {
    run.unclaimed_paths = [...new Set([...run.unclaimed_paths, ...added])].filter((path) => !claimed(path));
  });
  return {
    report,
    stopped,
    objection,
    commit,
    changedFiles: changes.length > 0,
    record(run, draft, judged, rejection) {
      const accepted = judged === "accepted";
      countOutcome(run.metrics, judged);
      tracer.judge(run, draft, judged, rejection);
      const suggestions = [...told.suggestions, ...notes];
      rememberRound(run, { round: number, task_id: task.task_id, accepted }, { ...told, suggestions });
    },
  };
}
