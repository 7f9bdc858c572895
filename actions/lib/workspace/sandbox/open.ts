import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { whileWaiting } from "../../base/waits.js";
import type { Config } from "../../config/schema.js";
import { bubblewrapSandbox } from "./bubblewrap.js";
import { findProgram } from "./host-paths.js";
import { Host } from "./host.js";
import { APPARMOR_SETTING, appArmorRestricts, installBubblewrap, liftAppArmorRestriction } from "./provision.js";
import type { Sandbox } from "./sandbox.js";
import { unconfinedSandbox } from "./unconfined.js";

const TRIAL_TIMEOUT_MS = 30_000;
const LONGEST_CAUSE = 1000;
const FIRST_UNPRIVILEGED_PORT = 1024;

interface SandboxRequest {
  config: Config;
  env: NodeJS.ProcessEnv;
  /** Never shown to commands: Harness's git directory, its temp root, the user's checkout. */
  hidden: string[];
  /** Whether a missing or blocked bubblewrap may be mended through sudo, as on a runner. */
  install: boolean;
}

/** The configured sandbox. A confined one has run a command by the time that it is returned. */
export async function openSandbox({ config, env, hidden, install }: SandboxRequest): Promise<Sandbox> {
  const host = new Host(env, hidden);
  if (config.sandbox.mode === "none") return unconfinedSandbox(host);
  if (process.platform !== "linux") throw refusal("The sandbox, bubblewrap, runs only on Linux.", "Run Harness there");
  refusePrivilegedPorts(config.sandbox);

  const searchPath = env.PATH ?? "";
  const sandbox = bubblewrapSandbox(await obtainBubblewrap(searchPath, install), host, config.sandbox);
  let fault = await faultOf(sandbox);
  if (fault !== null && (await appArmorRestricts(searchPath))) {
    const lifted = install ? await liftAppArmorRestriction(searchPath) : null;
    if (!lifted?.succeeded) {
      const cause = `AppArmor keeps bubblewrap from starting a sandbox.${quoted(fault, lifted?.output)}`;
      throw refusal(cause, `Run \`sudo sysctl -w ${APPARMOR_SETTING}=0\``);
    }
    fault = await faultOf(sandbox);
  }
  if (fault === null) return sandbox;
  throw refusal(
    `bubblewrap could not start a sandbox.${quoted(fault)}`,
    "Use bubblewrap 0.6 or later on a machine that allows user namespaces (most containers do not)",
  );
}

async function obtainBubblewrap(searchPath: string, install: boolean): Promise<string> {
  const present = findProgram("bwrap", searchPath);
  if (present) return present;
  const attempt = install ? await whileWaiting("installing bubblewrap", installBubblewrap(searchPath)) : null;
  const installed = findProgram("bwrap", searchPath);
  if (installed) return installed;
  const cause = attempt ? `, and installing it failed.${quoted(attempt.output)}` : ".";
  throw refusal(
    `The sandbox needs bubblewrap, but bwrap is not on PATH${cause}`,
    "Install it (`sudo apt-get install bubblewrap`)",
  );
}

/** Why the sandbox cannot run a command; null when it can. */
async function faultOf(sandbox: Sandbox): Promise<string | null> {
  const dir = await mkdtemp(join(tmpdir(), "harness-trial-"));
  try {
    const result = await sandbox.run({ workDir: dir, homeDir: dir }, "true", { timeoutMs: TRIAL_TIMEOUT_MS });
    if (result.timedOut) return `A trial command did not end in ${TRIAL_TIMEOUT_MS / 1000} seconds.`;
    return result.exitCode === 0 ? null : result.output.trim();
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

function refusePrivilegedPorts({ network, ports }: Config["sandbox"]): void {
  const port = ports.find((each) => each < FIRST_UNPRIVILEGED_PORT);
  if (network || port === undefined) return;
  throw new Failure(
    "config",
    `\`sandbox.ports\` lists ${port}, but the sandbox cannot open a port below ${FIRST_UNPRIVILEGED_PORT}. Move the service to a higher port.`,
  );
}

function quoted(...outputs: (string | undefined)[]): string {
  return `\n${clip(outputs.filter(Boolean).join("\n"), LONGEST_CAUSE)}`;
}

function refusal(cause: string, fix: string): Failure {
  const otherwise = "set `sandbox.mode: none` in .github/harness.yml to run model-written commands unconfined";
  return new Failure("sandbox", `${cause}\n${fix}, or ${otherwise}.`);
}
