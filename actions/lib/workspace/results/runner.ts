export type TestStatus = "passed" | "failed" | "skipped";

/** What one start of a runner found. Two tests may have the same name. */
export interface Run {
  tests: [name: string, status: TestStatus][];
  errors: string[];
}

export interface Recorded {
  /** The text of each file `logs/KIND.*` in the recording's folder. */
  logs(kind: string): AsyncIterable<string>;
  /** The lines of the command's output that match the runner's `lines`. */
  lines: string[];
  /** The work folder's files that this command wrote. The text is null when a file is too large. */
  written(matches: (path: string) => boolean): AsyncIterable<{ path: string; text: string | null }>;
}

/** How one runner, or one language's runners, are recorded and read. */
export interface Runner {
  /** Put in the recording's folder, which commands know as `$HARNESS_RESULTS`. */
  files?: Record<string, string>;
  /** Bash that stands in for a program on PATH. It has the program as `$real`, which runs unless the shim exits. */
  shims?: Record<string, string>;
  /** Bash that runs before the command. */
  prelude?: string;
  lines?: RegExp;
  read(recorded: Recorded): AsyncIterable<Run> | Iterable<Run>;
}
