import { repairerAgent } from "../../agent/definition.js";
import { Failure } from "../../base/failure.js";
import { configFor } from "../../config/projects.js";
import { setupIsProven } from "../../evidence/base-results.js";
import { baseCi } from "../../evidence/checks.js";
import { configLines } from "../../report/ci.js";
import { isProposed, sourceText } from "../../run/check-commands.js";
import { converse } from "../../runtime/agent-runner.js";
import type { Job } from "../../runtime/run-writer.js";
import { inferCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { SetupFailure } from "../../workspace/setup/base-setup.js";
import { repairCommands } from "./proposals.js";
import { recallRepair, rememberRepair, settleCommands, type Search } from "./settle.js";
import { failureOf, type Trial } from "./trial.js";

async function setUp(job: Job): Promise<void> {
  if (!(await setupIsProven(job))) await (await job.workspaces()).setUp();
}

async function searchOf(job: Job): Promise<Search> {
  const { host } = job;
  const { base_commit: base } = job.run;
  const config = configFor(job.config, job.run);
  const { project, candidates } = await job.once(JSON.stringify(["inferred", config.setup, config.ci]), async () => {
    const project = await Project.at(host.git, base);
    return { project, candidates: await inferCommands(project, config, host.env) };
  });
  const search: Search = {
    ...{ config, project, candidates, log: host.log },
    async measure(commands, script) {
      job.commands = commands;
      if (script !== null) return baseCi(job, base, script);
      await setUp(job);
      return null;
    },
    recall: async (key) => recallRepair(await host.store.lastSeen(), key),
    remember: (key, found) => job.claim.defer((_, draft) => rememberRepair(draft, key, found)),
    repair: (failed, inferred) =>
      repairCommands(search, failed, inferred, async (talk) => {
        job.commands = failed.setupFailure ? { ...failed.commands, setup: null, ci: null } : failed.commands;
        const worktree = await (await job.workspaces()).working(base);
        const own = { definition: await repairerAgent(host.packageRoot, config), briefing: [], extraTools: [] };
        return converse(job, { role: "planner", purpose: "repair", commit: base, worktree, own }, talk);
      }),
  };
  return search;
}

/** The commands that the run goes on with, and how they went on its base. It stops the run if none can be set up. */
export async function baseCommands(job: Job): Promise<Trial> {
  const { setup, ci } = configFor(job.config, job.run);
  const trial = await job.once(JSON.stringify(["commands", setup.command, ci.command]), async () => {
    const found = await settleCommands(await searchOf(job));
    if (isProposed(found.commands))
      job.say(`a model proposed these commands, and they work:\n${configLines(found.commands)}`);
    return found;
  });
  if (trial.setupFailure) throw trial.setupFailure;
  job.commands = trial.commands;
  return trial;
}

/** Finds out before the analyst is paid whether the base can be set up. CI waits until the issue is known to need it. */
export async function requireSetup(job: Job): Promise<void> {
  [job.commands] = (await searchOf(job)).candidates;
  await setUp(job).catch(async (error: unknown) => {
    if (!(error instanceof SetupFailure)) throw error;
    await baseCommands(job);
  });
}

export function redBase({ run }: Job, trial: Trial): Failure {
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
