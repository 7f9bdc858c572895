import { createHash } from "node:crypto";
import { z } from "zod";
import { decisionSchema, ROLES, type Role } from "../../run/protocol.js";
import { SCHEMA_VERSION } from "../../run/schema.js";

export const RECORD_KINDS = [
  "analysis",
  "answers",
  "plan",
  "approval",
  "replan",
  "notes",
  "sprint",
  "execution",
  "fix",
  "review",
  "delivery",
  "failure",
] as const;

export type RecordKind = (typeof RECORD_KINDS)[number];

const list = <T extends z.ZodType>(type: T) => z.array(type).default(() => []);
const pathSafe = z.string().regex(/^[\w-]+$/);

/** The record of one finished phase. Its lists are the changes that it makes to the index. */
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

/** Parses JSON with a schema. Null when the text is missing or invalid. */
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

/** One of 256 folders, so that a write rewrites small trees however many runs there are. */
const shardOf = (id: string) => createHash("sha256").update(id).digest("hex").slice(0, 2);

export const RUNS = "memory/runs";
export const PACKED = "memory/packed";
export const SNAPSHOTS = "memory/snapshots";
export const OLD_SNAPSHOTS = "memory/old-snapshots";
/** Names the issues whose memory is still on its way to another backend. */
export const UNSENT = "memory/unsent";

export const folderOf = (id: string) => `${RUNS}/${shardOf(id)}/${id}`;

export const journalFolder = (id: string) => `${folderOf(id)}/journal`;
export const indexPath = (id: string) => `${folderOf(id)}/index.json`;
export const receiptsPath = (id: string) => `${folderOf(id)}/receipts.json`;
export const packPath = (id: string) => `${PACKED}/${shardOf(id)}/${id}.json`;
export const snapshotPath = (id: string) => `${SNAPSHOTS}/${shardOf(id)}/${id}.md`;
export const unsentPath = (id: string) => `${UNSENT}/${shardOf(id)}/${id}`;

/** `harness` writes the records that no agent may vouch for: what a person said, and how a run stopped. */
export type RecordAuthor = Role | "harness";

interface Scope {
  /** The kinds of record that may be written to the run's journal. */
  flow: RecordKind[];
  /** The repository's lasting knowledge. Lessons are no part of it: they come by pull request. */
  knowledge: "decisions"[];
  /** The snapshot. */
  hot: "context"[];
}

const SCOPES: Record<RecordAuthor, Scope> = {
  analyst: { flow: ["analysis"], knowledge: ["decisions"], hot: ["context"] },
  planner: { flow: ["plan", "replan", "delivery"], knowledge: ["decisions"], hot: ["context"] },
  executor: { flow: ["notes", "sprint", "execution", "fix"], knowledge: ["decisions"], hot: ["context"] },
  reviewer: { flow: ["review"], knowledge: [], hot: [] },
  arbiter: { flow: [], knowledge: [], hot: [] },
  learner: { flow: [], knowledge: [], hot: [] },
  harness: { flow: ["answers", "approval", "failure"], knowledge: [], hot: ["context"] },
};

export function mayWrite<Zone extends keyof Scope>(
  writer: RecordAuthor,
  zone: Zone,
  kind: Scope[Zone][number],
): boolean {
  return SCOPES[writer][zone].some((allowed) => allowed === kind);
}

export function requireScope<Zone extends keyof Scope>(
  writer: RecordAuthor,
  zone: Zone,
  kind: Scope[Zone][number],
): void {
  if (!mayWrite(writer, zone, kind)) throw new Error(`The ${writer} may not write ${kind} to the ${zone} zone.`);
}

/** A reviewer or arbiter who knew what the others thought would not be independent of them. */
export function mayRead(role: Role): boolean {
  return role !== "reviewer" && role !== "arbiter";
}
