import { PAGE_SIZE, unlessGone, type Api } from "./api.js";
import { jobsOfRun } from "./job-logs.js";

/**
 * GitHub gives each of these the conclusion `cancelled`, and only a job's annotations tell them apart. The first that
 * any job has is the reason, so a person has the last word.
 */
const REASONS = [
  ["cancelled", /^The run was canceled by /],
  ["timed_out", /^The job (running on runner .+ )?has exceeded the maximum execution time/],
  ["no_runner", /^The job was not acquired by Runner/],
] as const;

export type StopReason = (typeof REASONS)[number][0];

export async function readStopReason(api: Api, runId: number, attempt: number): Promise<StopReason | null> {
  const { octokit, repository } = api;
  const jobs = await jobsOfRun(api, runId, attempt);
  const stopped = jobs.filter(({ conclusion }) => conclusion === "cancelled" || conclusion === null);
  const annotations = await Promise.all(
    stopped.map(({ id }) =>
      unlessGone(
        octokit.paginate(octokit.rest.checks.listAnnotations, { ...repository, check_run_id: id, per_page: PAGE_SIZE }),
      ),
    ),
  );
  const messages = annotations.flat().map((annotation) => annotation?.message ?? "");
  return REASONS.find(([, text]) => messages.some((message) => text.test(message)))?.[0] ?? null;
}
