import type { Role } from "../run/protocol.js";

/** `harness` writes what no agent may vouch for: a person's word, and how a run stopped. */
export type Writer = Role | "harness";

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

interface Scope {
  /** The flow of one run: the kinds of journal record. */
  flow: RecordKind[];
  /** The repository's lasting knowledge. Lessons are no part of it: they come by pull request. */
  knowledge: "decisions"[];
  /** The local hot copy. */
  hot: "context"[];
}

const SCOPES: Record<Writer, Scope> = {
  analyst: { flow: ["analysis"], knowledge: ["decisions"], hot: ["context"] },
  planner: { flow: ["plan", "replan", "delivery"], knowledge: ["decisions"], hot: ["context"] },
  executor: { flow: ["notes", "sprint", "execution", "fix"], knowledge: ["decisions"], hot: ["context"] },
  reviewer: { flow: ["review"], knowledge: [], hot: [] },
  learner: { flow: [], knowledge: [], hot: [] },
  harness: { flow: ["answers", "approval", "failure"], knowledge: [], hot: ["context"] },
};

export function mayWrite<Zone extends keyof Scope>(writer: Writer, zone: Zone, kind: Scope[Zone][number]): boolean {
  return SCOPES[writer][zone].some((allowed) => allowed === kind);
}

export function requireScope<Zone extends keyof Scope>(writer: Writer, zone: Zone, kind: Scope[Zone][number]): void {
  if (!mayWrite(writer, zone, kind)) throw new Error(`The ${writer} may not write ${kind} to the ${zone} zone.`);
}

/** A reviewer who knew what the others thought would not be independent of them. */
export function mayRead(role: Role): boolean {
  return role !== "reviewer";
}
