import { repairerAgent } from "../../agent/definition.js";
import { Failure } from "../../base/failure.js";
import { Memo } from "../../base/once.js";
import { configFor } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import type { Checks } from "../../evidence/checks.js";
import { configLines } from "../../report/ci.js";
import { isProposed, sourceText } from "../../run/check-commands.js";
import type { Run } from "../../run/schema.js";
import type { AgentRunner } from "../../runtime/agent-runner.js";
import type { Host } from "../../runtime/host.js";
import type { JobWorkspaces } from "../../runtime/job-workspaces.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { inferCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { SetupFailure } from "../../workspace/setup/base-setup.js";
import { repairCommands } from "./proposals.js";
import { firstToTry, recallRepair, rememberRepair, settleCommands, type CommandSearch } from "./settle.js";
import { failureOf, type CommandTrial } from "./trial.js";

export interface BaseCommandParts extends Pick<Host, "repo" | "machine" | "store" | "log"> {
  config: Config;
  writer: RunWriter;
  workspaces: JobWorkspaces;
  checks: Checks;
  agents: AgentRunner;
}

/** Finds the setup and CI commands that work on a run's base, and has the job's workspaces use them. */
export class BaseCommands {
  // Keyed by the configured commands, which change when the analysis finds that the run needs none.
  private readonly searches = new Memo<CommandSearch>();
  private readonly settled = new Memo<CommandTrial>();

  constructor(private readonly parts: BaseCommandParts) {}

  /** Resolves once the job's workspaces use a setup that works. Throws if none does. */
  async requireSetup(): Promise<void> {
    const { workspaces } = this.parts;
    workspaces.commands = await firstToTry(await this.search());
    await this.setUp().catch(async (error: unknown) => {
      if (!(error instanceof SetupFailure)) throw error;
      await this.settle();
    });
    await workspaces.forBase();
  }

  /** Runs the base's CI ahead of `settle`, which then finds the result. It asks no model, and changes no command. */
  async runCiEarly(): Promise<void> {
    const { checks, workspaces, writer } = this.parts;
    if (workspaces.commands?.ci) await checks.runBaseCi(writer.run.base_commit, workspaces.commands.ci);
  }

  /** Chooses the run's commands, and returns their result on the base. Throws if no setup works. */
  async settle(): Promise<CommandTrial> {
    const trial = await this.settled.get(this.configKey(), async () => {
      const found = await settleCommands(await this.search());
      if (isProposed(found.commands))
        this.parts.writer.say(
          `a model proposed these commands, which Harness has tried on the base:\n${configLines(found.commands)}`,
        );
      return found;
    });
    if (trial.setupFailure) throw trial.setupFailure;
    this.parts.workspaces.commands = trial.commands;
    return trial;
  }

  private configKey(): string {
    const { setup, ci } = configFor(this.parts.config, this.parts.writer.run);
    return JSON.stringify([setup.command, ci.command]);
  }

  private async setUp(): Promise<void> {
    const { checks, workspaces } = this.parts;
    if (!(await checks.baseResults.provesSetup())) await (await workspaces.forBase()).setUp();
  }

  private search(): Promise<CommandSearch> {
    return this.searches.get(this.configKey(), async () => {
      const { repo, machine, store, log, writer, workspaces, checks, agents } = this.parts;
      const base = writer.run.base_commit;
      const config = configFor(this.parts.config, writer.run);
      const project = await Project.at(repo.git, base);
      const search: CommandSearch = {
        config,
        project,
        log,
        candidates: await inferCommands(project, config, machine.env),
        measure: async (commands, script) => {
          workspaces.commands = commands;
          if (script !== null) return checks.runBaseCi(base, script);
          await this.setUp();
          return null;
        },
        recall: async (key) => recallRepair(await store.lastSeen(), key),
        remember: (key, found) => writer.withNextSave((_, draft) => rememberRepair(draft, key, found)),
        repair: (failed, inferred) =>
          repairCommands(search, failed, inferred, async (runAgent) => {
            workspaces.commands = failed.setupFailure ? { ...failed.commands, setup: null, ci: null } : failed.commands;
            const worktree = await (await workspaces.forBase()).openWritable(base);
            const definition = await repairerAgent(machine.packageRoot, config);
            // The briefing is about the issue, which this agent must not see.
            return agents.converse({ role: "planner", purpose: "repair", commit: base }, worktree, (context) =>
              runAgent({ ...context, definition, briefing: {}, extraTools: [] }),
            );
          }),
      };
      return search;
    });
  }
}

export function redBaseFailure(run: Run, trial: CommandTrial): Failure {
  const source = trial.commands.sources.ci;
  const advice =
    source.kind === "config"
      ? "The command is set in the config. Mend CI, or give Harness an issue about it. If the command is wrong, or fails only in the sandbox,"
      : `The command was ${sourceText(source)}, so it may be wrong, or fail only in the sandbox. If your own CI passes,`;
  return new Failure(
    "base_red",
    `CI already fails on ${run.base_branch} with no test's result to go by, and this issue is not about that, so no change ` +
      `could be shown to pass. ${advice} set setup.command or ci.command ("" for none). If tests did run, give their JUnit reports in ci.reports.\n\n${failureOf(trial)}`,
  );
}
