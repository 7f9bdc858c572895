import { findProgram } from "./host-paths.js";

export const APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns";

const APT_INSTALL = ["apt-get", "install", "--yes", "-o", "DPkg::Lock::Timeout=60", "bubblewrap"];

interface Outcome {
  succeeded: boolean;
  output: string;
}

export async function installBubblewrap(searchPath: string): Promise<Outcome> {
  // A runner's package lists are usually fresh enough, and updating them takes longer than the install.
  const first = await execute(searchPath, "sudo", ["-n", ...APT_INSTALL]);
  if (first.succeeded) return first;
  await execute(searchPath, "sudo", ["-n", "apt-get", "update"]);
  return execute(searchPath, "sudo", ["-n", ...APT_INSTALL]);
}

export async function appArmorRestricts(searchPath: string): Promise<boolean> {
  const { output } = await execute(searchPath, "sysctl", ["-n", APPARMOR_SETTING]);
  return output === "1";
}

export function liftAppArmorRestriction(searchPath: string): Promise<Outcome> {
  return execute(searchPath, "sudo", ["-n", "sysctl", "-w", `${APPARMOR_SETTING}=0`]);
}

async function execute(searchPath: string, name: string, args: string[]): Promise<Outcome> {
  const program = findProgram(name, searchPath);
  if (program === undefined) return { succeeded: false, output: `${name} is not on PATH` };
  const { getExecOutput } = await import("@actions/exec");
  const options = { env: { PATH: searchPath }, silent: true, ignoreReturnCode: true };
  const { exitCode, stdout, stderr } = await getExecOutput(`"${program}"`, args, options);
  return { succeeded: exitCode === 0, output: (stdout + stderr).trim() };
}
