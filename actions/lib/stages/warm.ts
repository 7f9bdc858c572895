import { rm } from "node:fs/promises";
import { resolveCommands } from "../workspace/infer.js";
import { Workspaces } from "../workspace/workspaces.js";
import type { Host } from "./host/host.js";
import { preparedSandbox } from "./host/prepare.js";
import { addNamedSecrets, requireSetupSecrets } from "./host/secret-variables.js";
import { currentSettings, pinsFor } from "./host/settings.js";

const OUTCOMES = {
  saved: "The dependency cache is saved.",
  present: "The dependency cache is already warm.",
  nothing: "There is nothing to cache.",
  "read-only": "This workflow run may not write the cache. Dispatch the workflow with no issue to warm it.",
};

/** Sets up the untouched base and saves its dependencies, which a run that a label started is not allowed to do. */
export async function warmCache(host: Host): Promise<void> {
  const settings = await currentSettings(host);
  const { git, cache, signal, log } = host;
  const { config } = settings;
  const { base_commit: baseCommit } = await pinsFor(host, settings);
  if ((await resolveCommands(git, baseCommit, config)).setup === null) return log.info(OUTCOMES.nothing);
  addNamedSecrets(host, config);
  // Even a warm cache needs this, since the toolchains' versions are part of its key.
  const sandbox = await preparedSandbox(host, config, settings.commit);
  const setupSecrets = () => requireSetupSecrets(host, config);
  const root = await host.scratchDir(config);
  const workspaces = new Workspaces({ git, sandbox, config, baseCommit, root, cache, signal, log, setupSecrets });
  try {
    log.info(OUTCOMES[await workspaces.warm()]);
  } finally {
    await workspaces.dispose();
    await rm(root, { recursive: true, force: true });
  }
}
