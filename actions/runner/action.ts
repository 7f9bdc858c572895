import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { Failure, messageOf } from "../lib/base/failure.js";
import { actionsLog } from "../lib/report/actions-log.js";
import { secretsIn } from "../lib/stages/host/job-secrets.js";
import { ownFolder } from "../lib/stages/host/own-folder.js";
import type { GitHubHost } from "../lib/stages/lifecycle/trigger.js";
import { runnerHost, scratchIn } from "./host.js";

/** What every action does around its own step: it makes the host, reports a failure and cleans up. */
export async function runAction(
  packageRoot: string,
  step: (host: GitHubHost, root: string) => Promise<void>,
): Promise<void> {
  const secrets = secretsIn(process.env);
  const log = actionsLog(secrets);
  const root = await ownFolder(process.env.RUNNER_TEMP || tmpdir());
  try {
    await step(runnerHost({ packageRoot, root, scratch: await scratchIn(root, "git"), log, secrets }), root);
  } catch (error) {
    log.error(messageOf(error));
    if (error instanceof Error && !(error instanceof Failure)) log.detail("Stack", String(error.stack));
    process.exitCode = 1;
  } finally {
    log.close();
    await rm(root, { recursive: true, force: true });
  }
}
