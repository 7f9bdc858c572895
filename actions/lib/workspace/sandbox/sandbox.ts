export interface CommandResult {
  /** Null when the command was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** Standard output and error together: the head and the tail, when long. */
  output: string;
  durationMs: number;
}

/** `env`, `mounts` and `ports` apply to this command alone, in addition to those that every command has. */
export interface CommandOptions extends Pick<SandboxSpec, "env" | "mounts" | "ports"> {
  timeoutMs: number;
  signal?: AbortSignal;
  /** The command's name in the log while it is slow. The default is the step that was logged last. */
  title?: string;
  /** Reuses one sandbox for the folder's shared commands, which is faster. Checks must never set this. */
  shared?: boolean;
  /** Receives all the output, whereas the result keeps only its head and tail. Not supported with `shared`. */
  onOutput?: (text: string) => void;
  /** An agent chose the command and reads its result. If it fills the disk, the agent is told and the run goes on. */
  byAgent?: boolean;
  /** Given the process that leads the command's session, and a way to end the command. */
  onStart?: (leader: number, kill: () => void) => void;
}

export interface Mount {
  source: string;
  target: string;
  writable?: boolean;
  /** Marks one of the machine's toolchains. The files in which package managers keep logins are masked in it. */
  isInstallation?: boolean;
}

/** Everything that one command is given. */
export interface SandboxSpec {
  workDir: string;
  homeDir: string;
  /** Applies to `workDir`. */
  readOnly?: boolean;
  network?: boolean;
  env?: Record<string, string>;
  /** Put first on PATH. */
  programFolders?: string[];
  mounts?: Mount[];
  /** Ports on the machine's loopback that stay reachable with the network off. */
  ports?: number[];
  /** Commands with the same signal may run in one sandbox, and so share its /tmp. Aborting the signal stops it. */
  sharedUntil?: AbortSignal;
}

export interface Sandbox {
  readonly confined: boolean;
  /** The spec's folders as commands see them: /workspace and /home/agent when confined, otherwise unchanged. */
  paths(spec: SandboxSpec): { workDir: string; homeDir: string };
  /**
   * Runs a bash command. Nothing that it started outlives it. An abort rejects with the signal's reason, and a full
   * disk with a Failure.
   */
  run(spec: SandboxSpec, command: string, options: CommandOptions): Promise<CommandResult>;
}
