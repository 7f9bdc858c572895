import { z } from "zod";
import { decisionSchema, ROLES } from "../run/protocol.js";
import { SCHEMA_VERSION } from "../run/schema.js";
import { mayWrite, RECORD_KINDS } from "./scopes.js";

const list = <T extends z.ZodType>(type: T) => z.array(type).default(() => []);
const pathSafe = z.string().regex(/^[\w-]+$/);

/** One finished phase. Its lists are what it changes in the index. */
export const recordSchema = z
  .looseObject({
    schema_version: z.literal(SCHEMA_VERSION),
    issue_id: z.string(),
    trace_id: pathSafe,
    name: pathSafe,
    kind: z.enum(RECORD_KINDS),
    role: z.enum([...ROLES, "harness"]),
    at: z.iso.datetime(),
    summary: z.string(),
    decisions: list(decisionSchema.loose()),
    todos: list(z.looseObject({ id: z.string(), text: z.string() })),
    /** The TODOs that it ticks off: their ids, or all of a kind, as in `finding:*`. */
    done: list(z.string()),
    constraints: list(z.string()),
    identifiers: z.record(z.string(), z.string()).default(() => ({})),
    detail: list(z.string()),
  })
  .refine(({ role, kind }) => mayWrite(role, "flow", kind), { path: ["role"], error: "It may not write this kind" });

export type JournalRecord = z.infer<typeof recordSchema>;

/** Unique among all of an issue's runs. */
export const keyOf = ({ trace_id, name }: JournalRecord) => `${trace_id}/${name}`;

/** Null for text that is not such a document. */
export function parsed<T>(text: string | Buffer | null | undefined, schema: z.ZodType<T>): T | null {
  try {
    return schema.parse(JSON.parse(String(text).replace(/^\uFEFF/, "")));
  } catch {
    return null;
  }
}

export function recordText({ name, role, at, summary, ...record }: JournalRecord): string {
  return [
    `${name}, by the ${role} at ${at}: ${summary}`,
    ...record.decisions.map(({ text, files }) => `Decided: ${text}${files.length > 0 ? ` (${files.join(", ")})` : ""}`),
    ...record.todos.map(({ text }) => `To do: ${text}`),
    ...record.constraints.map((constraint) => `Constraint: ${constraint}`),
    ...record.detail,
  ].join("\n");
}
