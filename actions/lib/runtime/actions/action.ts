import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exportVariable, getInput } from "@actions/core";
import { Failure, messageOf } from "../../base/failure.js";
import { once } from "../../base/once.js";
import type { Secrets } from "../../base/secrets.js";
import { actionsLog } from "../../report/actions-log.js";
import type { Log } from "../../report/log.js";
import type { Owner } from "../../run/schema.js";
import type { Connection } from "../../trackers/github/api.js";
import { actionsCache } from "../../workspace/setup/actions-cache.js";
import { abortOnSignals, Interruption } from "../errors.js";
import { onGitHub } from "../github.js";
import { sandboxOpener, signingKeyOf, type GitHubHost } from "../host.js";
import { processFolder, removeProcessFolder } from "../process-folder.js";
import { secretsIn, withBundledSecrets } from "../secret-variables.js";

const HOSTED_LIMIT_MINUTES = 360;

export function variable(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new Failure("config", `${name} is not set. This is a GitHub Action; in a terminal, use \`harness run\`.`);
}

export const jobToken = () => getInput("github-token") || variable("GITHUB_TOKEN");

/** The name of the workflow's file. In a called workflow too, it is the caller's. */
export function runningWorkflow(): string {
  return /\/([^/@]+\.ya?ml)@/.exec(process.env.GITHUB_WORKFLOW_REF ?? "")?.[1] ?? "harness.yml";
}

function workflowOwner(): Extract<Owner, { kind: "workflow" }> {
  const attempt = Number(process.env.GITHUB_RUN_ATTEMPT ?? 1);
  return { kind: "workflow", run_id: Number(variable("GITHUB_RUN_ID")), attempt };
}

function timeoutMinutes(): number {
  const written = getInput("timeout-minutes") || String(HOSTED_LIMIT_MINUTES);
  if (Number(written) > 0) return Number(written);
  throw new Failure("config", `The input "timeout-minutes" is "${written}". Give a number above 0.`);
}

const LONGEST_MARGIN_MINUTES = 10;

/** A review and its fixer are two steps under one job's time limit, so the first step exports its start time. */
function timeInJob(): number {
  const started = Number(process.env.HARNESS_JOB_STARTED_AT) || Date.now();
  if (process.env.GITHUB_ENV) exportVariable("HARNESS_JOB_STARTED_AT", started);
  return Date.now() - started;
}

/** Harness's own deadline falls before the job's, so that there is time to save. */
function stopSignal(): AbortSignal {
  const minutes = timeoutMinutes();
  const controller = new AbortController();
  const workingMs = (minutes - Math.min(LONGEST_MARGIN_MINUTES, minutes / 5)) * 60_000 - timeInJob();
  setTimeout(() => controller.abort(new Interruption("time_limit")), Math.min(workingMs, 2 ** 31 - 1)).unref();
  abortOnSignals(controller);
  return controller.signal;
}

/** An app's token is minted only when it is time to publish, since it lasts an hour and a run may take longer. */
function publishToken(connection: Connection, secrets: Secrets): (() => Promise<string>) | null {
  const [token, id, privateKey] = [getInput("publish-token"), getInput("app-id"), getInput("app-key")];
  secrets.add(token);
  secrets.add(privateKey);
  if (token) return () => Promise.resolve(token);
  if (!id && !privateKey) return null;
  const tokens = once(async () => {
    if (!id || !privateKey) throw new Failure("setting", "Set both HARNESS_APP_ID and HARNESS_APP_KEY, or neither.");
    return (await import("../../trackers/github/app-token.js")).appTokens(connection, { id, privateKey });
  });
  return async () => (await tokens())();
}

/** `root` is a folder of this process's own. */
async function actionHost(packageRoot: string, root: string, log: Log, secrets: Secrets): Promise<GitHubHost> {
  const { env } = process;
  const token = jobToken();
  const serverUrl = variable("GITHUB_SERVER_URL");
  const warn = (text: string) => log.warn(text);
  const connection = { repo: variable("GITHUB_REPOSITORY"), apiUrl: variable("GITHUB_API_URL"), token, warn };
  const parts = await onGitHub({
    ...connection,
    serverUrl,
    secrets,
    publishToken: publishToken(connection, secrets),
    dir: join(root, "git"),
    own: { configFile: null, signingKey: signingKeyOf(secrets, getInput("signing-key"), root) },
  });
  const owner = workflowOwner();
  const hidden = [root, env.RUNNER_TEMP, env.GITHUB_WORKSPACE].filter((folder): folder is string => Boolean(folder));
  return {
    ...parts,
    machine: {
      env: withBundledSecrets(env, secrets, log),
      packageRoot,
      home: null,
      cache: actionsCache(),
      scratchDir: () => mkdtemp(join(root, "work-")),
      sandbox: sandboxOpener({ env, hidden, install: true }),
    },
    worker: {
      owner,
      workflow: getInput("workflow") || runningWorkflow(),
      url: `${parts.repo.url}/actions/runs/${owner.run_id}`,
    },
    log,
    secrets,
    signal: stopSignal(),
  };
}

/** What every action does around its own step: it makes the host, reports a failure and cleans up. */
export async function runAction(
  packageRoot: string,
  step: (host: GitHubHost, root: string) => Promise<void>,
): Promise<void> {
  const secrets = secretsIn(process.env);
  const log = actionsLog(secrets);
  const root = await processFolder(process.env.RUNNER_TEMP || tmpdir());
  try {
    await step(await actionHost(packageRoot, root, log, secrets), root);
  } catch (error) {
    log.error(messageOf(error));
    if (error instanceof Error && !(error instanceof Failure)) log.detail("Stack", String(error.stack));
    process.exitCode = 1;
  } finally {
    log.close();
    await removeProcessFolder(root);
  }
}
