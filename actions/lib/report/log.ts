import type { Run } from "../run/schema.js";

/** Where a person watches the work: a terminal, or a job's log. Every text may be foreign. */
export interface Log {
  /** A step worth keeping, such as "Task T1 accepted". */
  info(text: string): void;
  warn(text: string): void;
  error(text: string): void;
  /** What is happening right now, such as a tool call. A terminal overwrites it. */
  activity(runId: string, text: string): void;
  /** Long output, folded where the log can fold. */
  detail(title: string, text: string): void;
  /** The run as it now stands. */
  progress(run: Run): void;
  close(): void;
}
