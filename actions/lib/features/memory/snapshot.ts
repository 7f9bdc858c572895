import { createHash } from "node:crypto";
import { z } from "zod";
import { DAY_MS } from "../../base/waits.js";
import type { Run } from "../../run/schema.js";
import { sprintToApprove } from "../../run/sprints.js";
import { parsed } from "./record.js";
import { blocksOf, brief, type IndexLine, type RunIndex } from "./run-index.js";

export const FRESH_MS = 30 * DAY_MS;
export const KEPT_MS = 90 * DAY_MS;

const REASONS = {
  approval: "The run waits for approval.",
  sprint: "A sprint ended.",
  check: "A failed check needs a decision.",
  pause: "The run was paused.",
  stop: "The run stopped.",
  context: "An agent's context was nearly full.",
  mended: "A damaged snapshot was rebuilt.",
};
export type FlushReason = keyof typeof REASONS;

const CONTEXT = "Context Snapshot";
const ASKS = "Pending User Asks";
const COPIED = ["Decisions", "Open TODOs", "Constraints", "Identifiers"];
const SECTIONS = [CONTEXT, "Decisions", "Open TODOs", "Constraints", ASKS, "Identifiers"];

const headSchema = z.object({
  trace_id: z.string(),
  at: z.iso.datetime(),
  records: z.number(),
  rounds: z.number(),
  checksum: z.string(),
});

export interface Snapshot extends z.infer<typeof headSchema> {
  context: string[];
  asks: string[];
  /** Whether `context` and `asks` are unedited. Only the snapshot holds them, so only a checksum can tell. */
  isIntact: boolean;
  /** Its copies of the index's blocks, by title. */
  blocks: Record<string, IndexLine[]>;
}

/** A run that delivers may go straight on to a follow-up, and so never has the status `succeeded` in between. */
export const hasDelivered = (before: Run, after: Run) =>
  after.status === "succeeded" ||
  (after.follow.current !== null && after.follow.current.cycle !== before.follow.current?.cycle);

/** The reason to write a snapshot when a run changes from `before` to `after`, or null if there is none. */
export function flushReason(before: Run, after: Run): FlushReason | null {
  const blocked = ({ tasks }: Run) => tasks.filter(({ status }) => status === "blocked").length;
  const code = after.error_code ?? "";
  if (hasDelivered(before, after)) return null;
  if (after.lease === null && (before.status !== after.status || before.error_code !== after.error_code)) {
    if (["ci_failed", "base_red", "task_blocked"].includes(code)) return "check";
    return code === "approval" ? "approval" : code === "paused" ? "pause" : "stop";
  }
  const checksFailed = before.phase !== "fixing" && after.phase === "fixing" && after.fix?.cause === "checks";
  if (checksFailed || blocked(after) > blocked(before)) return "check";
  return after.journal.slice(before.journal.length).some((name) => name.startsWith("sprint-")) ? "sprint" : null;
}

/** What the run waits for a person to do. */
export function pendingAsks(run: Run): string[] {
  const { status, error, error_code, analysis } = run;
  if (status !== "waiting") return [];
  const sprint = sprintToApprove(run);
  if (error_code === "approval") return [sprint ? `Approve sprint ${sprint.number}.` : "Approve the plan."];
  if (error_code === "paused") return [brief(`${error ?? ""} Say when to continue.`)];
  return (error_code === "question" && analysis ? analysis.questions : [error ?? ""]).map(brief);
}

function contextOf(run: Run, index: RunIndex, reason: FlushReason): string[] {
  const last = run.recent_rounds.at(-1);
  return [
    `${REASONS[reason]} Status: ${run.status}. Phase: ${run.phase}.`,
    index.checkpoint && `Last finished: ${index.checkpoint.text}`,
    last?.summary.next && `Next for ${last.task_id}: ${last.summary.next}`,
    run.fix?.detail && `Sent back: ${run.fix.detail}`,
    ...run.tasks.map(
      ({ task_id, status, replaced_by, rejection }) =>
        status === "blocked" && replaced_by.length === 0 && `${task_id} is blocked: ${rejection}`,
    ),
  ].filter((text): text is string => Boolean(text));
}

/** A context's first line says why the run stopped and its status then. An agent reads it once that is over. */
export const stillTrue = (context: string[]) => context.slice(1);

const checksumOf = (lines: string[]) => createHash("sha256").update(lines.join("\n")).digest("hex").slice(0, 16);
const escaped = (text: string) => brief(text).replace(/[\\`*_[\]<>&~#]/g, "\\$&");
const unescaped = (text: string) => text.replace(/\\(.)/g, "$1");

export function snapshotText(run: Run, index: RunIndex, reason: FlushReason, notes: string[], now: Date): string {
  const blocks = blocksOf(index);
  const own: Record<string, string[]> = {
    [CONTEXT]: [...contextOf(run, index, reason), ...notes].map(brief).filter(Boolean),
    [ASKS]: pendingAsks(run).filter(Boolean),
  };
  const head: z.infer<typeof headSchema> = {
    trace_id: run.trace_id,
    at: now.toISOString(),
    records: run.journal.length,
    rounds: run.usage.rounds,
    checksum: checksumOf(Object.values(own).flat()),
  };
  const sections = SECTIONS.map((title) => {
    const lines = own[title]?.map(escaped) ?? blocks[title]!.map(({ record, text }) => `${escaped(text)} (${record})`);
    return [`## ${title}`, ...(lines.length > 0 ? [""] : []), ...lines.map((line) => `- ${line}`)].join("\n");
  });
  return `${[`<!-- ${JSON.stringify(head)} -->\n# Snapshot of ${escaped(run.issue_id)}`, ...sections].join("\n\n")}\n`;
}

/** Null when the text is not a snapshot. */
export function parseSnapshot(text: string): Snapshot | null {
  const head = parsed(/^\uFEFF?<!-- (.*) -->/.exec(text)?.[1], headSchema);
  if (head === null) return null;
  const sections = new Map<string, string[]>();
  for (const section of text.split(/^## /m).slice(1)) {
    const [title = "", ...lines] = section.split(/\r?\n/).map((line) => line.trim());
    const items = lines.filter(Boolean).map((line) => unescaped(line.replace(/^[-*+] /, "")));
    sections.set(title, items);
  }
  const cited = (line: string): IndexLine => {
    const [, words = line, record = ""] = /^(.*) \(([\w-]+)\)$/.exec(line) ?? [];
    return { record, text: words };
  };
  const blocks = Object.fromEntries(COPIED.map((title) => [title, (sections.get(title) ?? []).map(cited)]));
  const [context, asks] = [sections.get(CONTEXT) ?? [], sections.get(ASKS) ?? []];
  return { ...head, context, asks, isIntact: checksumOf([...context, ...asks]) === head.checksum, blocks };
}

export const ageOf = ({ at }: Snapshot, now: Date) => now.getTime() - Date.parse(at);
