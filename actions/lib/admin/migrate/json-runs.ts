import stripJsonComments from "strip-json-comments";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { isMap } from "../../config/tree.js";
import { pullBranch } from "../../run/names.js";
import { runSchema } from "../../run/schema.js";
import { unreadableFile } from "./files.js";
import {
  count,
  githubIssueOf,
  text,
  timeLoss,
  urlParts,
  type NoRun,
  type OldRun,
  type Table,
  type Times,
} from "./old-run.js";

const oldRunSchema = z.looseObject({
  issue_id: z.union([z.string(), z.number()]).transform(String),
  issue_url: text,
  title: text,
  branch: text,
  status: text,
  attempt: count,
  error: text,
  pr_url: z
    .url({ protocol: /^https?$/ })
    .nullable()
    .catch(null),
  review_count: count,
  review_passed: z.boolean().catch(false),
});

const ENDINGS = ["succeeded", "failed", "cancelled"] as const;
/** The id becomes a file name, so it may hold no slash or control character. */
const LOCAL_ID = /^local-[^/\\\p{Cc}]{1,200}$/u;

const findingSchema = runSchema.shape.review_feedback.element;
const reviewSchema = runSchema.shape.review_history.element;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value ? [value] : []);

/** The run's reviews and findings that fit Harness's schema, and a count of those that do not. */
function reviewsOf(run: Record<string, unknown>, times: Times) {
  let invalid = 0;
  const keepValid = <T>(schema: z.ZodType<T>, items: unknown[]) => {
    const parsed = items.flatMap((item) => schema.safeParse(item).data ?? []);
    invalid += items.length - parsed.length;
    return parsed;
  };
  const toReview = (entry: unknown) => {
    if (!isMap(entry)) return entry;
    const timestamp = times.read(entry.timestamp);
    return {
      iteration: count.parse(entry.iteration),
      verdict: text.parse(entry.verdict).trim().toUpperCase(),
      timestamp,
      commit: text.parse(entry.commit),
      files_affected: listOf(entry.files_affected),
      summary: text.parse(entry.summary),
      feedback: keepValid(findingSchema, listOf(entry.feedback)),
      reviewer_started_at: times.read(entry.reviewer_started_at) ?? timestamp,
      reviewer_finished_at: times.read(entry.reviewer_finished_at) ?? timestamp,
    };
  };
  const review_history = keepValid(reviewSchema, listOf(run.review_history).map(toReview));
  const review_feedback = keepValid(findingSchema, listOf(run.review_feedback));
  return { reviews: { review_history, review_feedback }, invalid };
}

/** Converts an item of the JSON daemon's array. */
export function fromJsonRun(row: unknown, times: Times): OldRun | NoRun {
  const run = oldRunSchema.safeParse(row).data;
  if (run === undefined) return { reason: "It has no issue_id." };
  const issue = LOCAL_ID.test(run.issue_id) ? { id: run.issue_id, number: null } : githubIssueOf(run.issue_id);
  if (issue === null) return { reason: "Its issue_id is neither GH-<number> nor local-<file name>." };

  const [startedAt, finishedAt] = [times.read(run.started_at), times.read(run.finished_at)];
  const { reviews, invalid } = reviewsOf(run, times);
  const issueUrl = urlParts(run.issue_url);
  return {
    ...issue,
    repo: issue.number === null ? null : ((issueUrl ?? urlParts(run.pr_url ?? ""))?.repo ?? null),
    status: run.status,
    ending: ENDINGS.find((status) => status === run.status.trim().toLowerCase()) ?? null,
    startedAt,
    changedAt: finishedAt ?? startedAt,
    fields: {
      ...(run.title !== "" && { title: run.title }),
      issue_url: issueUrl && run.issue_url,
      branch: run.branch || pullBranch(issue.id),
      attempt: Math.max(1, run.attempt),
      error: run.error || null,
      pr_url: run.pr_url,
      review_count: run.review_count,
      review_passed: run.review_passed,
      ...reviews,
    },
    losses: [
      ...timeLoss("started_at", run.started_at, startedAt),
      ...timeLoss("finished_at", run.finished_at, finishedAt),
      ...(invalid > 0 ? [`${invalid} of its review rounds and findings lack a field that Harness needs.`] : []),
    ],
  };
}

function parse(text: string, path: string): unknown {
  // Comments are replaced by spaces, so an error's position still gives the right line.
  const json = stripJsonComments(text.replace(/\r\n?/g, "\n"), { trailingCommas: true });
  try {
    return JSON.parse(json);
  } catch (error) {
    // Some of these messages quote the file, which may hold a secret.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*| in JSON at .*| at position .*/s, "");
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position === undefined ? "" : ` on line ${json.slice(0, Number(position)).split("\n").length}`;
    throw unreadableFile(path, `is not valid JSON${line}: ${cause}. Mend a copy, and migrate that.`);
  }
}

/** The JSON daemon's one array of runs, which may have comments and trailing commas. */
export function readRuns(text: string, path: string): Table {
  const rows = parse(text, path);
  if (!Array.isArray(rows) || (rows.length > 0 && !rows.some((row) => isMap(row) && "issue_id" in row)))
    throw unreadableFile(
      path,
      "does not hold one array of runs, each with an `issue_id`. Is it the daemon's runs.jsonc?",
    );
  return { daemon: "json", name: "runs", rows };
}
