import { z } from "zod";
import { count, githubIssueOf, placeOf, text, unreadTime, type NoRun, type OldRun } from "./old-run.js";
import type { Times } from "./times.js";

const taskSchema = z.object({
  id: z.coerce.string(),
  issue_url: text,
  status: text,
  block_reason: text,
  pr_number: count,
  retry_count: count,
  created_at: z.unknown().optional(),
  updated_at: z.unknown().optional(),
});

const ENDINGS = new Map<string, OldRun["ending"]>([
  ["done", "succeeded"],
  ["failed", "failed"],
]);

/** A row of the SQLite daemon's `tasks`. */
export function fromTask(row: unknown, times: Times): OldRun | NoRun {
  const task = taskSchema.parse(row);
  const issue = githubIssueOf(task.id);
  const place = placeOf(task.issue_url);
  // A Jira project may be called GH, so the address decides.
  if (issue === null || (task.issue_url !== "" && place?.number !== issue.number))
    return { reason: "It is not a GitHub issue, and Harness reads no other tracker." };

  const [startedAt, changedAt] = [times.read(task.created_at), times.read(task.updated_at)];
  return {
    ...issue,
    repo: place?.repo ?? null,
    status: task.status,
    ending: ENDINGS.get(task.status.trim().toLowerCase()) ?? null,
    startedAt,
    changedAt: changedAt ?? startedAt,
    fields: {
      issue_url: task.issue_url || null,
      branch: `harness/${task.id}`,
      attempt: task.retry_count + 1,
      error: task.block_reason || null,
      pr_url: place && task.pr_number > 0 ? `${place.repoUrl}/pull/${task.pr_number}` : null,
    },
    losses: [
      ...unreadTime("created_at", task.created_at, startedAt),
      ...unreadTime("updated_at", task.updated_at, changedAt),
    ],
  };
}
