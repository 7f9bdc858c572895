import type { z } from "zod";
import type { CheckResult } from "../../run/schema.js";
import type { Workbench } from "../../workspace/workbench.js";
import type { ToolSchema } from "../tool-schema.js";

/** The most characters that one call answers with. */
export const MAX_OUTPUT = 16_000;

export interface Tool<A = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<A>;
  /** What the model is shown, when that is not made from `schema`. */
  parameters?: ToolSchema;
  run(args: A): Promise<string>;
}

export type ToolErrorCode = "RETRYABLE" | "INVALID_INPUT" | "DENIED" | "FATAL";

/** A failed call. Its message tells the model what to do instead. */
export class ToolError extends Error {
  constructor(
    readonly code: ToolErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export interface Permissions {
  allow: string[];
  deny: string[];
  /** What happens to a command that no rule names. `deny` also makes the role read-only. */
  unlisted: "sandboxed" | "deny";
}

export interface ToolContext {
  workbench: Workbench;
  permissions: Permissions;
  commandTimeoutMs: number;
  fetchHosts: string[];
  signal: AbortSignal;
  check?: () => Promise<CheckResult[]>;
  /** `open`: an open point, not a decision. */
  onNote: (text: string, open: boolean) => void;
  /** Told of each path that the agent itself wrote or deleted, relative to the workspace. */
  onWrite: (path: string) => void;
}
