import { readFileSync } from "node:fs";
import { delimiter } from "node:path";
import type { Config } from "../../config/schema.js";
import { cleanEnvironment } from "./environment.js";
import { FileSystem } from "./file-system.js";
import { findProgram, type HostSystem } from "./host-system.js";
import { openPortBridge } from "./port-bridge.js";
import { Resident, SUPERVISOR } from "./resident.js";
import type { CommandOptions, CommandResult, Jail, Mount, Sandbox } from "./sandbox.js";
import { SHELL, supervise } from "./supervise.js";

const PATHS = { workDir: "/workspace", homeDir: "/home/agent" };

// Never root, whoever runs Harness: tar would try to change owners, and PostgreSQL would refuse to start.
const USER = { name: "agent", id: "1000" };
// Tests look up root by name, and other users' files appear as nobody's.
const PASSWD = `root:x:0:0:root:/root:/bin/bash
${USER.name}:x:${USER.id}:${USER.id}::${PATHS.homeDir}:/bin/bash
nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin
`;
const GROUP = `root:x:0:\n${USER.name}:x:${USER.id}:\nnogroup:x:65534:\n`;

const ISOLATION = [
  ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ["--uid", USER.id, "--gid", USER.id, "--hostname", "localhost"],
  // The supervisor starts bwrap in a session of its own, with no terminal. `--new-session` would take the sandbox out of
  // that process group a moment before it learns to die with its parent, and a kill in between would miss it.
  ["--cap-drop", "ALL", "--die-with-parent", "--clearenv"],
  ["--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm"],
  ["--perms", "1777", "--tmpfs", "/tmp", "--perms", "1777", "--tmpfs", "/var/tmp"],
  // Tests of permission errors count on this folder. A toolchain under it can still be reached by its path.
  ["--perms", "0111", "--dir", "/root"],
  ["--symlink", "/proc/self/mounts", "/etc/mtab"],
  // The host's root may write kernel settings even with no capabilities.
  ["--ro-bind", "/proc/sys", "/proc/sys"],
].flat();

export function bubblewrapSandbox(program: string, host: HostSystem, settings: Config["sandbox"]): Sandbox {
  const fileSystem = new FileSystem(host);
  const environment = cleanEnvironment(host);
  // Commands can read bwrap's own environment, as /proc/1/environ.
  const ownEnvironment = { PATH: host.programFolders().join(delimiter) };

  const bash = findProgram("bash", ownEnvironment.PATH);
  const residents = new WeakMap<AbortSignal, Resident>();
  const variablesOf = (jail: Jail) => ({ USER: USER.name, LOGNAME: USER.name, ...environment(jail, PATHS.homeDir) });

  function optionsFor(jail: Jail, mounts: Mount[], more: string[]): string {
    const folders = [
      { source: jail.workDir, target: PATHS.workDir, writable: !jail.readOnly },
      { source: jail.homeDir, target: PATHS.homeDir, writable: true },
    ];
    const options = [
      ...ISOLATION,
      ...(jail.network ? [] : ["--unshare-net"]),
      ...fileSystem.options([...folders, ...mounts], jail.network ?? false),
      ...["--ro-bind-data", "5", "/etc/passwd", "--ro-bind-data", "6", "/etc/group"],
      ...more,
      ...["--remount-ro", "/", "--chdir", PATHS.workDir],
    ];
    // They go by descriptor, to keep the variables' values out of process lists.
    return `${options.join("\0")}\0`;
  }

  async function runAlone(jail: Jail, ports: number[], command: string, options: CommandOptions) {
    const bridge = ports.length > 0 ? await openPortBridge(ports) : null;
    try {
      const mounts = [...(jail.mounts ?? []), ...(bridge ? [bridge.mount] : [])];
      const variables = Object.entries(variablesOf(jail)).flatMap(([name, value]) => ["--setenv", name, value]);
      const argv = [program, "--args", "4", ...(bridge?.argv ?? []), ...SHELL];
      const inputs = [command, optionsFor(jail, mounts, variables), PASSWD, GROUP];
      return await supervise({ argv, cwd: "/", env: ownEnvironment, inputs }, options);
    } finally {
      await bridge?.close();
    }
  }

  /** Null when the command was not run, and needs a sandbox of its own. */
  async function runShared(jail: Jail, command: string, options: CommandOptions): Promise<CommandResult | null> {
    const { sharedUntil } = jail;
    if (sharedUntil === undefined || bash === undefined) return null;
    const resident = residents.get(sharedUntil) ?? new Resident(sharedUntil);
    residents.set(sharedUntil, resident);
    const launch = () => ({
      argv: [program, "--args", "4", ...SUPERVISOR.argv],
      cwd: "/",
      env: ownEnvironment,
      inputs: [null, optionsFor(jail, jail.mounts ?? [], SUPERVISOR.options("7")), PASSWD, GROUP, readFileSync(bash)],
      greeting: SUPERVISOR.greeting(variablesOf(jail)),
    });
    // A hidden folder that has been made since the sandbox started is not covered in it.
    return resident.run({ key: JSON.stringify([jail, host.secretPaths()]), launch }, command, options);
  }

  return {
    confined: true,
    paths: () => PATHS,
    async run(asked, command, options) {
      const jail = { ...asked, network: settings.network || asked.network };
      const ports = jail.network ? [] : [...new Set([...settings.ports, ...(jail.ports ?? [])])];
      // The ports' forwarder is a process in the sandbox, and a shared one keeps none between commands.
      const shared = ports.length === 0 ? await runShared(jail, command, options) : null;
      return shared ?? runAlone(jail, ports, command, options);
    },
  };
}
