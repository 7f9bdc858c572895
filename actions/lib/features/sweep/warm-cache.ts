import { rm } from "node:fs/promises";
import { withCommands } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import type { Commands } from "../../run/check-commands.js";
import type { Host } from "../../runtime/host.js";
import { preparedSandbox } from "../../runtime/prepare.js";
import { addNamedSecrets, requireSetupSecrets } from "../../runtime/secret-variables.js";
import { currentSettings, pinsFor } from "../../runtime/settings.js";
import { resolveCommands } from "../../workspace/commands/infer.js";
import type { Sandbox } from "../../workspace/sandbox/sandbox.js";
import { Workspaces } from "../../workspace/workspaces.js";

type WarmHost = Pick<Host, "repo" | "machine" | "log" | "secrets" | "signal">;

const OUTCOMES = {
  saved: "The dependency cache is saved.",
  present: "The dependency cache is already warm.",
  nothing: "There is nothing to cache.",
  "read-only": "This workflow run may not write the cache. Dispatch the workflow with no issue to warm it.",
};

/** One config for each distinct setup command. With a default project, no run uses the top-level commands. */
async function configsToWarm({ repo, machine }: WarmHost, config: Config, baseCommit: string) {
  const projects = config.projects.some((project) => project.default) ? config.projects : [null, ...config.projects];
  const bySetup = new Map<string, [Config, Commands]>();
  for (const projectConfig of projects.map((project) => withCommands(config, project))) {
    const commands = await resolveCommands(repo.git, baseCommit, projectConfig, machine.env);
    if (commands.setup !== null) bySetup.set(commands.setup, [projectConfig, commands]);
  }
  return [...bySetup.values()];
}

async function warm(host: WarmHost, sandbox: Sandbox, [config, commands]: [Config, Commands], baseCommit: string) {
  const { signal, log } = host;
  const { git } = host.repo;
  const { cache, env } = host.machine;
  const setupSecrets = () => requireSetupSecrets(host, config);
  const root = await host.machine.scratchDir(config);
  const workspaces = new Workspaces({ git, sandbox, config, baseCommit, root, cache, signal, log, env, setupSecrets });
  try {
    log.info(OUTCOMES[await workspaces.useCommands(commands).warm()]);
  } finally {
    await workspaces.dispose();
    await rm(root, { recursive: true, force: true });
  }
}

/** Sets up the untouched base and caches its dependencies, which a run started by a label may not do. */
export async function warmCache(host: WarmHost): Promise<void> {
  const settings = await currentSettings(host.repo);
  const { base_commit: baseCommit } = await pinsFor(host.repo, settings);
  const configs = await configsToWarm(host, settings.config, baseCommit);
  if (configs.length === 0) return host.log.info(OUTCOMES.nothing);
  addNamedSecrets(host, settings.config);
  // The sandbox is needed even when the cache is warm, since the toolchains' versions are part of the cache key.
  const sandbox = await preparedSandbox(host, settings.config, settings.commit);
  const failures: unknown[] = [];
  // One project's broken setup must not leave the others cold.
  for (const config of configs) await warm(host, sandbox, config, baseCommit).catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
