import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { whileWaiting } from "../base/waits.js";
import type { Config } from "../config/schema.js";
import { LocalSystem } from "../workspace/sandbox/local-system.js";
import type { Sandbox } from "../workspace/sandbox/sandbox.js";
import { howItEnded } from "../workspace/setup/base-setup.js";
import { PrepareCommand } from "../workspace/setup/prepare-command.js";
import { Workspaces } from "../workspace/workspaces.js";
import type { Host } from "./host.js";
import { withoutSecrets } from "./secret-variables.js";

const FAILURE_OUTPUT_LENGTH = 3_000;

type PrepareParts = Pick<Host, "repo" | "machine" | "log" | "secrets" | "signal">;

/** Keyed by command alone: a service's port can be taken only once, so the runs of one process share the service. */
const preparations = new Map<string, Promise<string[]>>();

async function checkOutDefaultBranch(host: PrepareParts, config: Config, commit: string) {
  const { signal, log } = host;
  const { git } = host.repo;
  const sandbox = await host.machine.sandbox({ ...config, sandbox: { ...config.sandbox, mode: "none" } });
  // Not in Harness's own folder, which is hidden from the sandbox: a toolchain may be installed here.
  const root = await realpath(await mkdtemp(join(tmpdir(), "harness-prepare-")));
  const workspaces = new Workspaces({ git, sandbox, config, baseCommit: commit, root, cache: null, signal, log });
  try {
    return { root, workDir: (await workspaces.openReadOnly(commit)).dir };
  } catch (error) {
    await workspaces.dispose();
    throw error;
  }
}

function refuseUnreachable(host: Pick<Host, "machine">, folders: string[]): void {
  const system = new LocalSystem(host.machine.env, []);
  const folder = folders.find((each) => !system.mayMount(each));
  if (folder === undefined) return;
  throw new Failure(
    "config",
    `\`prepare.command\` wrote ${folder} to HARNESS_PATH, but that folder is missing or hidden from commands, as ` +
      "RUNNER_TEMP is. Install the programs under the folder that the command starts in.",
  );
}

async function prepare(host: PrepareParts, config: Config, commit: string): Promise<string[]> {
  const { log } = host;
  const place = await checkOutDefaultBranch(host, config, commit);
  const preparation = new PrepareCommand({ ...place, env: withoutSecrets(host, config) }, config.prepare);
  const stop = async () => {
    if (!(await whileWaiting("prepare.cleanup", preparation.stop())))
      log.warn("`prepare.cleanup` failed, so a service may still be running.");
  };
  try {
    log.info(`Preparing: ${config.prepare.command}`);
    const result = await whileWaiting("prepare.command", preparation.run(host.signal));
    log.detail("Prepare output", result.output);
    if (result.exitCode !== 0) {
      throw new Failure(
        "setup_failed",
        `\`prepare.command\` ${howItEnded(result, "prepare")}. Correct it in .github/harness.yml; it must start ` +
          `services in the background, and then exit with 0. Its output:\n\n` +
          clip(host.secrets.redact(result.output), FAILURE_OUTPUT_LENGTH),
      );
    }
    const folders = await preparation.programFolders();
    refuseUnreachable(host, folders);
    process.once("beforeExit", () => void stop());
    return folders;
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Runs `prepare.command` unless this process has, and gives a sandbox that finds the programs it installed. */
export async function preparedSandbox(host: PrepareParts, config: Config, configCommit: string): Promise<Sandbox> {
  const { command } = config.prepare;
  if (command === "") return host.machine.sandbox(config);
  const folders = preparations.get(command) ?? prepare(host, config, configCommit);
  preparations.set(command, folders);
  folders.catch(() => preparations.delete(command));
  return host.machine.sandbox(config, await folders);
}
