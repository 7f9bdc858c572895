import { rm } from "node:fs/promises";
import { actionsLog } from "../lib/report/actions-log.js";
import { Failure, messageOf } from "../lib/run/failure.js";
import { secretsIn } from "../lib/stages/host/job-secrets.js";
import type { GitHubHost } from "../lib/stages/lifecycle/trigger.js";
import { headStart, type HeadStart } from "./head-start.js";
import { runnerHost } from "./host.js";

/** What every action does around its own step: it makes the host, reports a failure and cleans up. */
export async function runAction(
  packageRoot: string,
  step: (host: GitHubHost, root: string) => Promise<void>,
  start?: HeadStart,
): Promise<void> {
  const secrets = secretsIn(process.env);
  const log = actionsLog(secrets);
  const { root, scratch } = start ?? (await headStart());
  try {
    await step(runnerHost({ packageRoot, root, scratch: await scratch, log, secrets }), root);
  } catch (error) {
    log.error(messageOf(error));
    if (error instanceof Error && !(error instanceof Failure)) log.detail("Stack", String(error.stack));
    process.exitCode = 1;
  } finally {
    log.close();
    await rm(root, { recursive: true, force: true });
  }
}
