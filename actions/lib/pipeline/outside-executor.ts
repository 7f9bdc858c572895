import { realpath } from "node:fs/promises";
import type { AgentContext, Outcome } from "../agent/context.js";
import { runOutsideExecutor } from "../agent/outside/executor.js";
import { checkVersion, type Program } from "../agent/outside/program.js";
import { CallsUsedUp, startProxy, type ModelProxy } from "../agent/outside/proxy.js";
import type { Assignment } from "../run/assignment.js";
import type { Report } from "../run/protocol.js";
import type { Job } from "../runtime/run-writer.js";
import { remove } from "../workspace/folders.js";

async function openProgram(job: Job, command: string): Promise<Program> {
  const { host, config, run } = job;
  const workspaces = await job.workspaces();
  // This checkout lasts as long as the job's workspaces do.
  const { dir } = await workspaces.reading(run.config_commit);
  const files = new Set(await host.git.listFiles(run.config_commit));
  const program = { command, args: config.agents.executor.extra_args, source: { dir, files } };

  // Setup may be what installs the program.
  const worktree = await workspaces.working(run.base_commit);
  try {
    await checkVersion(program, worktree, host.secrets);
  } finally {
    await worktree.dispose();
  }
  return program;
}

/** The config's own inner harness, or null for the built-in one. Each job checks its version once. */
export async function outsideProgram(job: Job): Promise<Program | null> {
  const { command } = job.config.agents.executor;
  if (command === undefined) return null;
  return job.once("program", () => openProgram(job, command));
}

/** One round by the outside program, which has a model for as long as it runs. */
export async function runOutside(
  job: Job,
  program: Program,
  context: AgentContext,
  assignment: Assignment,
): Promise<Outcome<Report>> {
  const maxCalls = job.config.agents.executor.max_calls;
  const dir = await realpath(await job.host.scratchDir(job.config));
  let proxy: ModelProxy | undefined;
  try {
    proxy = await startProxy(context, maxCalls);
    return await runOutsideExecutor(context, assignment, { program, proxy, dir });
  } catch (error) {
    if (!(error instanceof CallsUsedUp)) throw error;
    const reason = `The executor's program used all ${maxCalls} model calls (agents.executor.max_calls) without a report.`;
    return { kind: "stopped", reason };
  } finally {
    await proxy?.close();
    await remove(dir);
  }
}
