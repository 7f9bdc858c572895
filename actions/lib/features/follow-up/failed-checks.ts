import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import type { Log } from "../../report/log.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { FailedCheck } from "../../trackers/github/pull-reviews.js";
import { LONGEST_MESSAGE } from "./asks.js";

const MOST_CHECKS = 3;

/** The jobs that failed in some workflow runs, each with its log. */
async function failedJobs(github: GitHub, runs: { id: number; name: string }[]): Promise<FailedCheck[]> {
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

/**
 * What has failed on a commit, however it was reported: by Actions, as another service's check or as a commit status.
 * Null when nothing has. Otherwise a function, so that logs are downloaded only for a failure that will be fixed.
 */
export async function failedChecks(github: GitHub, log: Log, head: string) {
  const unlessRefused = (error: unknown) => {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    log.info(`Some checks of other services are not followed. ${error.message}`);
    return [];
  };
  const runs = await github.failedWorkflowRuns(head);
  const others = [
    ...(await github.failedAppChecks(head).catch(unlessRefused)),
    ...(await github.failedStatuses(head).catch(unlessRefused)),
  ];
  if (runs.length + others.length === 0) return null;
  return async () => checkRequests([...(await failedJobs(github, runs)), ...others]);
}
