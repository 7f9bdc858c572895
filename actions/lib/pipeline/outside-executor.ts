import { realpath } from "node:fs/promises";
import type { AgentContext, AgentOutcome } from "../agent/context.js";
import { runOutsideExecutor } from "../agent/outside/executor.js";
import { handoverFor } from "../agent/outside/handover.js";
import { checkVersion, type Program } from "../agent/outside/program.js";
import { CallsUsedUp, startProxy, type ModelProxy } from "../agent/outside/proxy.js";
import type { Assignment, Report } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import type { Host, Machine } from "../runtime/host.js";
import { remove } from "../workspace/folders.js";
import type { Workspaces } from "../workspace/workspaces.js";
import { requirementSections } from "./assignment.js";

/** Finds the program of `agents.executor.command`, and checks its version. */
export async function openProgram(
  { repo, secrets }: Pick<Host, "repo" | "secrets">,
  workspaces: Workspaces,
  run: Run,
  { command, args }: Pick<Program, "command" | "args">,
): Promise<Program> {
  // This checkout lasts as long as the job's workspaces do.
  const { dir } = await workspaces.openReadOnly(run.config_commit);
  const files = new Set(await repo.git.listFiles(run.config_commit));
  const program = { command, args, source: { dir, files } };

  // Setup may be what installs the program.
  const worktree = await workspaces.openWritable(run.base_commit);
  try {
    await checkVersion(program, worktree, secrets);
  } finally {
    await worktree.dispose();
  }
  return program;
}

/** One round by the outside program. It reaches the model through a proxy that lasts as long as the round. */
export async function runOutside(
  machine: Machine,
  program: Program,
  context: AgentContext,
  assignment: Assignment,
  run: Run,
): Promise<AgentOutcome<Report>> {
  const { config } = context;
  const maxCalls = config.agents.executor.max_calls;
  const handover = await handoverFor(
    context,
    assignment,
    requirementSections(run, assignment.current),
    run.clarifications,
  );
  const dir = await realpath(await machine.scratchDir(config));
  let proxy: ModelProxy | undefined;
  try {
    proxy = await startProxy(context, maxCalls);
    return await runOutsideExecutor(context, handover, { program, proxy, dir });
  } catch (error) {
    if (!(error instanceof CallsUsedUp)) throw error;
    const reason = `The executor's program used all ${maxCalls} model calls (agents.executor.max_calls) without a report.`;
    return { kind: "stopped", reason };
  } finally {
    await proxy?.close();
    await remove(dir);
  }
}
