import type { CommandOptions, CommandResult } from "../workbench.js";

export interface Mount {
  source: string;
  target: string;
  writable?: boolean;
  /** A toolchain of the machine's. The files in which package managers keep logins are covered. */
  isInstallation?: boolean;
}

/** Everything that one command is given. */
export interface Jail {
  workDir: string;
  homeDir: string;
  /** Applies to `workDir`. */
  readOnly?: boolean;
  network?: boolean;
  env?: Record<string, string>;
  /** Put first on PATH. */
  programFolders?: string[];
  mounts?: Mount[];
  /** Ports on the host's loopback that stay reachable with the network off. */
  ports?: number[];
  /** Commands with the same signal may run in one sandbox, and so share its /tmp. It is taken down by the abort. */
  sharedUntil?: AbortSignal;
}

export interface Sandbox {
  readonly confined: boolean;
  /** Where commands see the jail's folders: /workspace and /home/agent when confined, else the same paths. */
  paths(jail: Jail): { workDir: string; homeDir: string };
  /** Runs a bash command. Nothing that it started outlives it. An abort rejects with the signal's reason. */
  run(jail: Jail, command: string, options: CommandOptions): Promise<CommandResult>;
}
