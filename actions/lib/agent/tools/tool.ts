import { z } from "zod";
import type { Image } from "../../model/chat.js";
import type { CheckResult } from "../../run/schema.js";
import type { Workbench } from "../../workspace/workbench.js";

/** The most characters in one call's result. */
export const MAX_OUTPUT = 16_000;

export interface Tool<A = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<A>;
  /** The JSON Schema that the model is shown, when it is not made from `schema`. */
  parameters?: ToolSchema;
  run(args: A): Promise<string>;
}

type ToolErrorCode = "RETRYABLE" | "INVALID_INPUT" | "DENIED" | "FATAL";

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
  hasNetwork: boolean;
  fetchHosts: string[];
  signal: AbortSignal;
  /** Results then say what to call next. */
  smallModel: boolean;
  check?: () => Promise<CheckResult[]>;
  /** Adds an image to the running call's result. Absent when the model cannot see. */
  showImage?: (image: Image) => void;
  /** `open` marks an open question, as opposed to a decision. */
  onNote: (text: string, open: boolean) => void;
  /** Told of each path that the agent itself wrote or deleted, relative to the workspace. */
  onWrite: (path: string) => void;
}

/** The part of JSON Schema that helps a model to write a call. Zod checks the rest. */
export type ToolSchema = {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  properties?: Record<string, ToolSchema>;
  required?: string[];
  items?: ToolSchema;
  additionalProperties?: ToolSchema;
} & Partial<Record<(typeof BOUNDS)[number], number>>;

const BOUNDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
] as const;

type FullSchema = z.core.JSONSchema.JSONSchema;

function isSchema(value: unknown): value is FullSchema {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function lean(full: FullSchema): ToolSchema {
  const [only, ...others] = full.anyOf?.filter((option) => option.type !== "null") ?? [];
  if (only && others.length === 0) return lean({ ...only, description: full.description ?? only.description });
  const types = [full.type].flat().filter((type) => type !== "null");
  const properties = Object.entries(full.properties ?? {}).map(([key, value]) => [key, lean(value as FullSchema)]);
  // Zod gives every integer the bounds of a safe one, which tell a model nothing.
  const bounds = BOUNDS.filter((key) => typeof full[key] === "number" && Math.abs(full[key]) < Number.MAX_SAFE_INTEGER);
  return {
    ...Object.fromEntries(bounds.map((key) => [key, full[key]])),
    type: types.length === 1 ? types[0] : undefined,
    description: full.description,
    enum: full.enum,
    properties: full.properties && (Object.fromEntries(properties) as Record<string, ToolSchema>),
    required: full.required,
    items: isSchema(full.items) ? lean(full.items) : undefined,
    additionalProperties: isSchema(full.additionalProperties) ? lean(full.additionalProperties) : undefined,
  };
}

/** A minimal JSON Schema for the model, since every byte of it is paid for in every request. */
export function toolSchema(schema: z.ZodType): ToolSchema {
  return lean(z.toJSONSchema(schema, { io: "input" }));
}
