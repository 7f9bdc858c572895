import { clip } from "../../base/text.js";
import { LONGEST_MESSAGE } from "../../run/follow-asks.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { FailedCheck } from "../../trackers/github/pull-reviews.js";

const MOST_CHECKS = 3;

/** The jobs that failed in some workflow runs, each with its log. */
export async function failedJobs(github: GitHub, runs: { id: number; name: string }[]): Promise<FailedCheck[]> {
  const checks: FailedCheck[] = [];
  for (const { id, name } of runs.slice(0, MOST_CHECKS)) {
    const jobs = await github.failedJobLogs({ runId: id });
    if (jobs.length === 0) checks.push({ name, output: "" });
    checks.push(...jobs.map((job) => ({ name: job.name, output: job.log ?? "" })));
  }
  return checks;
}

export function checkRequests(checks: FailedCheck[]): FollowRequest[] {
  return checks.slice(0, MOST_CHECKS).map(({ name, output }) => ({
    kind: "checks",
    by: null,
    text: clip(`${name}\n${output || "(There is no log.)"}`, LONGEST_MESSAGE),
  }));
}
