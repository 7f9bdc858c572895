import type { AgentEvent, Outcome } from "../../agent/context.js";
import { runExecutor } from "../../agent/roles/executor.js";
import { leftOutAmong } from "../../agent/tools/workspace-path.js";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { timeLimitOf } from "../../config/limits.js";
import { commitTree } from "../../git/commits.js";
import type { Report } from "../../run/protocol.js";
import type { CheckResult } from "../../run/schema.js";
import type { LeftOut } from "../../workspace/workbench.js";
import { withOwnChecks } from "../evidence/own-checks.js";
import { agentContext } from "../job/conversation.js";
import type { Job } from "../job/job.js";
import { Tracer } from "../job/tracer.js";
import { assignmentFor, requirementSections, workOf, type Trigger } from "../memory/assignment.js";
import { outsideProgram, runOutside } from "./inner-harness.js";
import { withSubmoduleObjection } from "./submodule-edits.js";
import { vet, type Vetted } from "./vetting.js";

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
