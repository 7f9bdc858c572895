import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tryExec } from "../../base/exec.js";
import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { whileWaiting } from "../../base/waits.js";
import type { Config } from "../../config/schema.js";
import { bubblewrapSandbox } from "./bubblewrap.js";
import { cleanEnvironment } from "./environment.js";
import { withLimits } from "./limits.js";
import { findProgram, LocalSystem } from "./local-system.js";
import type { Sandbox } from "./sandbox.js";
import { SHELL, supervise } from "./supervise.js";

const APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns";

const APT_INSTALL = ["apt-get", "install", "--yes", "-o", "DPkg::Lock::Timeout=60", "bubblewrap"];

interface Outcome {
  succeeded: boolean;
  output: string;
}

async function installBubblewrap(searchPath: string): Promise<Outcome> {
  // A runner's package lists are usually fresh enough, and updating them takes longer than the install.
  const first = await runOnPath(searchPath, "sudo", ["-n", ...APT_INSTALL]);
  if (first.succeeded) return first;
  await runOnPath(searchPath, "sudo", ["-n", "apt-get", "update"]);
  return runOnPath(searchPath, "sudo", ["-n", ...APT_INSTALL]);
}

async function appArmorRestricts(searchPath: string): Promise<boolean> {
  const { output } = await runOnPath(searchPath, "sysctl", ["-n", APPARMOR_SETTING]);
  return output === "1";
}

function liftAppArmorRestriction(searchPath: string): Promise<Outcome> {
  return runOnPath(searchPath, "sudo", ["-n", "sysctl", "-w", `${APPARMOR_SETTING}=0`]);
}

async function runOnPath(searchPath: string, name: string, args: string[]): Promise<Outcome> {
  const program = findProgram(name, searchPath);
  if (program === undefined) return { succeeded: false, output: `${name} is not on PATH` };
  const { exitCode, stdout, stderr } = await tryExec(program, args, { env: { PATH: searchPath } });
  return { succeeded: exitCode === 0, output: (stdout + stderr).trim() };
}

/** Only keeps commands from seeing secrets by accident. They can still reach the user's files and network. */
function unconfinedSandbox(system: LocalSystem): Sandbox {
  const environment = cleanEnvironment(system);
  const { USER } = system.env;
  return {
    confined: false,
    paths: ({ workDir, homeDir }) => ({ workDir, homeDir }),
    async run(spec, command, options) {
      const clean = environment({ ...spec, network: true }, spec.homeDir);
      const env = { ...(USER && { USER, LOGNAME: USER }), ...clean, ...javaHomes(spec.homeDir, clean.MAVEN_OPTS) };
      return await supervise({ argv: SHELL, cwd: spec.workDir, env, inputs: [command] }, options);
    },
  };
}

/** Java takes the home folder from the account, not from HOME. JAVA_TOOL_OPTIONS would add a line to tests' output. */
function javaHomes(homeDir: string, mavenOptions = ""): Record<string, string> {
  return {
    GRADLE_USER_HOME: join(homeDir, ".gradle"),
    MAVEN_USER_HOME: join(homeDir, ".m2"),
    // Maven splits its options at spaces, and knows no quoting.
    ...(!/\s/.test(homeDir) && { MAVEN_OPTS: `-Duser.home=${homeDir} ${mavenOptions}`.trim() }),
  };
}

const TRIAL_TIMEOUT_MS = 30_000;
const LONGEST_CAUSE = 1000;
const FIRST_UNPRIVILEGED_PORT = 1024;

interface SandboxRequest {
  config: Config;
  env: NodeJS.ProcessEnv;
  /** Never shown to commands: Harness's git directory, its temp root, the user's checkout. */
  hidden: string[];
  /** Whether sudo may be used to install or unblock bubblewrap, as on a runner. */
  install: boolean;
}

/** Opens the configured sandbox. A confined sandbox is tested with a trial command first. */
export async function openSandbox({ config, env, hidden, install }: SandboxRequest): Promise<Sandbox> {
  const system = new LocalSystem(env, hidden);
  if (config.sandbox.mode === "none") return withLimits(unconfinedSandbox(system), config.sandbox);
  if (process.platform !== "linux")
    throw sandboxFailure("The sandbox, bubblewrap, runs only on Linux.", "Run Harness there");
  refusePrivilegedPorts(config.sandbox);

  const searchPath = env.PATH ?? "";
  const sandbox = bubblewrapSandbox(await obtainBubblewrap(searchPath, install), system, config.sandbox);
  let error = await trialError(sandbox);
  if (error !== null && (await appArmorRestricts(searchPath))) {
    const lifted = install ? await liftAppArmorRestriction(searchPath) : null;
    if (!lifted?.succeeded) {
      const cause = `AppArmor keeps bubblewrap from starting a sandbox.${quoted(error, lifted?.output)}`;
      throw sandboxFailure(cause, `Run \`sudo sysctl -w ${APPARMOR_SETTING}=0\``);
    }
    error = await trialError(sandbox);
  }
  if (error === null) return withLimits(sandbox, config.sandbox);
  throw sandboxFailure(
    `bubblewrap could not start a sandbox.${quoted(error)}`,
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
  throw sandboxFailure(
    `The sandbox needs bubblewrap, but bwrap is not on PATH${cause}`,
    "Install it (`sudo apt-get install bubblewrap`)",
  );
}

/** Why the sandbox cannot run a command; null when it can. */
async function trialError(sandbox: Sandbox): Promise<string | null> {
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

function sandboxFailure(cause: string, fix: string): Failure {
  const otherwise = "set `sandbox.mode: none` in .github/harness.yml to run model-written commands unconfined";
  return new Failure("sandbox", `${cause}\n${fix}, or ${otherwise}.`);
}
