import { delimiter } from "node:path";
import type { Config } from "../../config/schema.js";
import { cleanEnvironment } from "./environment.js";
import { FileSystem } from "./file-system.js";
import type { Host } from "./host.js";
import { openPortBridge } from "./port-bridge.js";
import type { Jail, Mount, Sandbox } from "./sandbox.js";
import { SHELL, supervise } from "./supervise.js";

const PATHS = { workDir: "/workspace", homeDir: "/home/agent" };

// Never root, whoever runs Harness: tar would try to change owners, and PostgreSQL would refuse to start.
const USER = { name: "agent", id: "1000" };
const PASSWD = `${USER.name}:x:${USER.id}:${USER.id}::${PATHS.homeDir}:/bin/bash\n`;
const GROUP = `${USER.name}:x:${USER.id}:\n`;

const ISOLATION = [
  ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ["--uid", USER.id, "--gid", USER.id, "--hostname", "localhost"],
  // The supervisor starts bwrap in a session of its own, with no terminal. `--new-session` would take the sandbox out of
  // that process group a moment before it learns to die with its parent, and a kill in between would miss it.
  ["--cap-drop", "ALL", "--die-with-parent", "--clearenv"],
  ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"],
  // The host's root may write kernel settings even with no capabilities.
  ["--ro-bind", "/proc/sys", "/proc/sys"],
].flat();

export function bubblewrapSandbox(program: string, host: Host, settings: Config["sandbox"]): Sandbox {
  const fileSystem = new FileSystem(host);
  const environment = cleanEnvironment(host);
  // Commands can read bwrap's own environment, as /proc/1/environ.
  const ownEnvironment = { PATH: host.programFolders().join(delimiter) };

  function optionsFor(jail: Jail, mounts: Mount[]): string[] {
    const variables = { USER: USER.name, LOGNAME: USER.name, ...environment(jail, PATHS.homeDir) };
    const folders = [
      { source: jail.workDir, target: PATHS.workDir, writable: !jail.readOnly },
      { source: jail.homeDir, target: PATHS.homeDir, writable: true },
    ];
    return [
      ...ISOLATION,
      ...(jail.network ? [] : ["--unshare-net"]),
      ...fileSystem.options([...folders, ...mounts], jail.network ?? false),
      ...["--ro-bind-data", "5", "/etc/passwd", "--ro-bind-data", "6", "/etc/group"],
      ...["--remount-ro", "/", "--chdir", PATHS.workDir],
      ...Object.entries(variables).flatMap(([name, value]) => ["--setenv", name, value]),
    ];
  }

  return {
    confined: true,
    paths: () => PATHS,
    async run(jail, command, options) {
      const network = settings.network || jail.network;
      const ports = network ? [] : [...new Set([...settings.ports, ...(jail.ports ?? [])])];
      const bridge = ports.length > 0 ? await openPortBridge(ports) : null;
      try {
        const mounts = [...(jail.mounts ?? []), ...(bridge ? [bridge.mount] : [])];
        // The options go by descriptor, to keep the variables' values out of process lists.
        const optionText = optionsFor({ ...jail, network }, mounts).join("\0") + "\0";
        const argv = [program, "--args", "4", ...(bridge?.argv ?? []), ...SHELL];
        const inputs = [command, optionText, PASSWD, GROUP];
        return await supervise({ argv, cwd: "/", env: ownEnvironment, inputs }, options);
      } finally {
        await bridge?.close();
      }
    },
  };
}
