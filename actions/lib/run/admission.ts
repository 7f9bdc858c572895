import { createHash } from "node:crypto";
import { Failure } from "../base/failure.js";
import { inheritedFollow } from "./follow-up.js";
import { pullBranch } from "./names.js";
import { runSchema, SCHEMA_VERSION, type Run } from "./schema.js";
import { awaitsCommand, type Pins } from "./transitions.js";

/** How much a request may do to a run that exists. Each level includes the ones before it. */
const AUTHORITIES = ["resume", "adopt_edits", "end_waiting", "try_again"] as const;
export type Authority = (typeof AUTHORITIES)[number];

export interface IssueText {
  id: string;
  number: number | null;
  url: string | null;
  title: string;
  body: string;
}

/** Line endings and outer blank space differ between editors, and are no edit. */
export function contentHash({ title, body }: Pick<IssueText, "title" | "body">): string {
  const parts = [title, body].map((text) => text.replaceAll("\r\n", "\n").trim());
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** The `content_hash` of an imported run whose issue Harness has not read. No text has it. */
export const UNKNOWN_TEXT = "";

/** A command cannot start an imported run on a text that Harness never had. `edited` is today's, if it is trusted. */
export function requireText(run: Run, edited: IssueText | null): IssueText | null {
  if (edited !== null || run.content_hash !== UNKNOWN_TEXT) return edited;
  const remedy = run.issue_number === null ? "Name its file" : "Apply the label to its issue, or name it";
  throw new Failure("config", `${run.issue_id} was imported without its text. ${remedy} to \`harness run\`.`);
}

export type Admission = "start" | "resume" | "leave";

export function admissionOf(run: Run | null, issue: IssueText, authority: Authority, now: Date): Admission {
  const may = (level: Authority) => AUTHORITIES.indexOf(authority) >= AUTHORITIES.indexOf(level);
  if (run === null) return "start";
  // With no text there is nothing to resume, and no edit to be seen.
  if (run.content_hash === UNKNOWN_TEXT) return run.status !== "succeeded" && may("try_again") ? "start" : "leave";
  if (may("adopt_edits") && run.content_hash !== contentHash(issue)) return "start";
  switch (run.status) {
    case "succeeded":
      return "leave";
    case "failed":
      return may("try_again") ? "start" : "leave";
    case "cancelled":
      return may("try_again") ? "resume" : "leave";
    case "waiting":
      return may("end_waiting") && !awaitsCommand(run) ? "resume" : "leave";
    case "retrying":
      return may("end_waiting") || Date.parse(run.next_retry_at ?? "") <= now.getTime() ? "resume" : "leave";
    default:
      return "resume";
  }
}

/** A run that follows an earlier one on the same issue keeps its comment, its people and its right to the branch. */
export function newRun(issue: IssueText, pins: Pins, earlier: Run | null, traceId: string, now: Date): Run {
  return runSchema.parse({
    schema_version: SCHEMA_VERSION,
    issue_id: issue.id,
    issue_number: issue.number,
    issue_url: issue.url,
    title: issue.title,
    body: issue.body,
    content_hash: contentHash(issue),
    status: "queued",
    phase: "planning",
    attempt: 1,
    lease: null,
    error: null,
    next_retry_at: null,
    started_at: now.toISOString(),
    finished_at: null,
    trace_id: traceId,
    branch: pullBranch(issue.id),
    pr_url: null,
    pull: earlier?.pull?.state === "open" ? earlier.pull : null,
    follow: earlier ? inheritedFollow(earlier) : undefined,
    comment_id: earlier?.comment_id,
    published_commits: earlier?.published_commits,
    requested_by: earlier?.requested_by,
    commands: earlier?.commands,
    ...pins,
    tasks: [],
    review_count: 0,
    review_passed: false,
    review_feedback: [],
    review_history: [],
    usage: {},
  });
}
