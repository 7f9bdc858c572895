import { Failure, messageOf } from "../../base/failure.js";
import { explained, PAGE_SIZE, unlessGone, type Api } from "./api.js";
import { logExcerpt } from "./log-excerpt.js";

const MOST_JOBS = 3;
/** Only the end of a longer log is kept, which is where a job fails. */
const KEPT_BYTES = 4 * 1024 * 1024;
const DOWNLOAD_TIMEOUT_MS = 60_000;

type Redact = (text: string) => string;

export type JobLink = { runId: number; attempt?: number } | { jobId: number };
type JobQuery = JobLink | { commit: string };

interface JobLog {
  id: number;
  /** The workflow's name and the job's name. */
  name: string;
  url: string | null;
  /** Untrusted text. Null when the log has expired or was deleted. */
  log: string | null;
}

export interface JobLogs {
  /** The first few jobs that failed: on a commit, in each workflow's latest run; in one run; or that one job. */
  failedJobLogs(query: JobQuery): Promise<JobLog[]>;
  /** An excerpt of a job's log, without secrets and escape codes. Null when the log has expired or was deleted. */
  jobLog(jobId: number): Promise<string | null>;
}

interface ListedJob {
  id: number;
  name: string;
  workflow_name: string | null;
  html_url: string | null;
  conclusion: string | null;
}

const hasFailed = ({ conclusion }: { conclusion: string | null }) =>
  conclusion === "failure" || conclusion === "timed_out";

/** The URL is signed and points to another server, so the token is not sent with the request. */
async function download({ send }: Api, url: string): Promise<string | null> {
  try {
    const { ok, status, body } = await send(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!ok) await body?.cancel();
    if (status === 404 || status === 410) return null;
    if (!ok) throw new Error(`status ${status}`);
    const chunks: Uint8Array[] = [];
    let [size, isCut] = [0, false];
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      chunks.push(chunk);
      for (; size > KEPT_BYTES && chunks.length > 1; isCut = true) size -= chunks.shift()?.length ?? 0;
    }
    const text = Buffer.concat(chunks).toString();
    return isCut ? text.slice(text.indexOf("\n") + 1) : text;
  } catch (cause) {
    throw new Failure("network", `Harness could not download a job's log (${messageOf(cause)}).`, { cause });
  }
}

async function jobLog(api: Api, jobId: number, redact: Redact): Promise<string | null> {
  const request = { ...api.repository, job_id: jobId, request: { redirect: "manual" as const } };
  const reply = await unlessGone(api.octokit.rest.actions.downloadJobLogsForWorkflowRun(request));
  if (reply === null) return null;
  // Gitea answers with the log itself.
  const log = reply.headers.location ? await download(api, reply.headers.location) : String(reply.data);
  return log === null ? null : logExcerpt(log, redact);
}

async function jobsOf(api: Api, query: JobQuery): Promise<ListedJob[]> {
  const { actions } = api.octokit.rest;
  if ("runId" in query) return jobsOfRun(api, query.runId, query.attempt);
  if ("jobId" in query) {
    const reply = await unlessGone(actions.getJobForWorkflowRun({ ...api.repository, job_id: query.jobId }));
    return reply === null ? [] : [reply.data];
  }
  const { data } = await actions.listWorkflowRunsForRepo({
    ...api.repository,
    head_sha: query.commit,
    per_page: PAGE_SIZE,
  });
  const runs = data.workflow_runs.toSorted((a, b) => b.id - a.id);
  const latest = runs.filter(
    (run) => run === runs.find((other) => other.workflow_id === run.workflow_id && other.event === run.event),
  );
  // A run whose other jobs are still at work has no conclusion yet.
  const suspect = latest.filter((run) => hasFailed(run) || run.conclusion === null).slice(0, 10);
  return (await Promise.all(suspect.map(({ id }) => jobsOfRun(api, id)))).flat();
}

export async function jobsOfRun({ octokit, repository }: Api, runId: number, attempt?: number): Promise<ListedJob[]> {
  const { listJobsForWorkflowRun, listJobsForWorkflowRunAttempt } = octokit.rest.actions;
  const run = { ...repository, run_id: runId, per_page: PAGE_SIZE };
  const listing =
    attempt === undefined
      ? octokit.paginate(listJobsForWorkflowRun, run)
      : octokit.paginate(listJobsForWorkflowRunAttempt, { ...run, attempt_number: attempt });
  return (await unlessGone(listing)) ?? [];
}

async function failedJobLogs(api: Api, query: JobQuery, redact: Redact): Promise<JobLog[]> {
  const failed = (await jobsOf(api, query)).filter(hasFailed).slice(0, MOST_JOBS);
  return Promise.all(
    failed.map(async ({ id, name, workflow_name, html_url }) => ({
      id,
      name: [workflow_name, name].filter(Boolean).join(" / "),
      url: html_url,
      log: await jobLog(api, id, redact),
    })),
  );
}

export function jobLogsOn(api: Api, redact: Redact): JobLogs {
  const purpose = { to: "read the log of a failed job", permission: "actions: read" };
  return {
    failedJobLogs: (query) => explained(purpose, failedJobLogs(api, query, redact)),
    jobLog: (jobId) => explained(purpose, jobLog(api, jobId, redact)),
  };
}
