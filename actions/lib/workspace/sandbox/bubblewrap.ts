import { readFileSync } from "node:fs";
import { delimiter } from "node:path";
import type { Config } from "../../config/schema.js";
import { cleanEnvironment } from "./environment.js";
import { FileSystem } from "./file-system.js";
import { findProgram, type LocalSystem } from "./local-system.js";
import { openPortBridge } from "./port-bridge.js";
import type { CommandOptions, CommandResult, Mount, Sandbox, SandboxSpec } from "./sandbox.js";
import { SharedSandbox, SUPERVISOR } from "./shared-sandbox.js";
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
  // Tests of permission errors expect /root to be unreadable. A toolchain under it can still be reached by its path.
  ["--perms", "0111", "--dir", "/root"],
  ["--symlink", "/proc/self/mounts", "/etc/mtab"],
  // The machine's root may write kernel settings even with no capabilities.
  ["--ro-bind", "/proc/sys", "/proc/sys"],
].flat();

export function bubblewrapSandbox(program: string, system: LocalSystem, settings: Config["sandbox"]): Sandbox {
  const fileSystem = new FileSystem(system);
  const environment = cleanEnvironment(system);
  // Commands can read bwrap's own environment, as /proc/1/environ.
  const ownEnvironment = { PATH: system.programFolders().join(delimiter) };

  const bash = findProgram("bash", ownEnvironment.PATH);
  const sharedSandboxes = new WeakMap<AbortSignal, SharedSandbox>();
  const variablesOf = (spec: SandboxSpec) => ({
    USER: USER.name,
    LOGNAME: USER.name,
    ...environment(spec, PATHS.homeDir),
  });

  function optionsFor(spec: SandboxSpec, mounts: Mount[], extra: string[]): string {
    const folders = [
      { source: spec.workDir, target: PATHS.workDir, writable: !spec.readOnly },
      { source: spec.homeDir, target: PATHS.homeDir, writable: true },
    ];
    const options = [
      ...ISOLATION,
      ...(spec.network ? [] : ["--unshare-net"]),
      ...fileSystem.options([...folders, ...mounts], spec.network ?? false),
      ...["--ro-bind-data", "5", "/etc/passwd", "--ro-bind-data", "6", "/etc/group"],
      ...extra,
      ...["--remount-ro", "/", "--chdir", PATHS.workDir],
    ];
    // The options are passed on a file descriptor, to keep the variables' values out of process lists.
    return `${options.join("\0")}\0`;
  }

  async function runAlone(spec: SandboxSpec, ports: number[], command: string, options: CommandOptions) {
    const bridge = ports.length > 0 ? await openPortBridge(ports) : null;
    try {
      const mounts = [...(spec.mounts ?? []), ...(bridge ? [bridge.mount] : [])];
      const variables = Object.entries(variablesOf(spec)).flatMap(([name, value]) => ["--setenv", name, value]);
      const argv = [program, "--args", "4", ...(bridge?.argv ?? []), ...SHELL];
      const inputs = [command, optionsFor(spec, mounts, variables), PASSWD, GROUP];
      return await supervise({ argv, cwd: "/", env: ownEnvironment, inputs }, options);
    } finally {
      await bridge?.close();
    }
  }

  /** Null when the command was not run, and needs a sandbox of its own. */
  async function runShared(spec: SandboxSpec, command: string, options: CommandOptions): Promise<CommandResult | null> {
    const { sharedUntil } = spec;
    if (sharedUntil === undefined || bash === undefined) return null;
    const shared = sharedSandboxes.get(sharedUntil) ?? new SharedSandbox(sharedUntil);
    sharedSandboxes.set(sharedUntil, shared);
    const launch = () => ({
      argv: [program, "--args", "4", ...SUPERVISOR.argv],
      cwd: "/",
      env: ownEnvironment,
      inputs: [null, optionsFor(spec, spec.mounts ?? [], SUPERVISOR.options("7")), PASSWD, GROUP, readFileSync(bash)],
      initialInput: SUPERVISOR.initialInput(variablesOf(spec)),
    });
    // The hidden paths are part of the key, because a running sandbox does not mask a folder that was created later.
    return shared.run({ key: JSON.stringify([spec, system.secretPaths()]), launch }, command, options);
  }

  return {
    confined: true,
    paths: () => PATHS,
    async run(requested, command, options) {
      const spec = { ...requested, network: settings.network || requested.network };
      const ports = spec.network ? [] : [...new Set([...settings.ports, ...(spec.ports ?? [])])];
      // Forwarding ports needs a process in the sandbox, and a shared sandbox kills every process after each command.
      const shared = ports.length === 0 ? await runShared(spec, command, options) : null;
      return shared ?? runAlone(spec, ports, command, options);
    },
  };
}
