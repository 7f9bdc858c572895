export interface CommandResult {
  /** Null when the command was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** Standard output and error together: the head and the tail, when long. */
  output: string;
  durationMs: number;
}

/** `env`, `mounts` and `ports` are for this command alone, beside what every command has. */
export interface CommandOptions extends Pick<Jail, "env" | "mounts" | "ports"> {
  timeoutMs: number;
  signal?: AbortSignal;
  /** What the log calls the command while it is slow. By default, the step that the log was last told of. */
  title?: string;
  /** May run in the sandbox that the folder's other shared commands use, which is faster. Never for evidence. */
  shared?: boolean;
  /** Hears all the output, of which the result keeps only the head and the tail. Not for a shared command. */
  onOutput?: (text: string) => void;
}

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
