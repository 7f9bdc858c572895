import { stripVTControlCharacters } from "node:util";
import { Failure, messageOf } from "../../base/failure.js";
import { explained, PAGE_SIZE, unlessGone, type Api } from "./api.js";

export type JobLink = { runId: number; attempt?: number } | { jobId: number };

export const LONGEST_EXCERPT = 6000;
const LONGEST_LINE = 400;
const LINES_AFTER_A_FAULT = 6;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const STEP = "##[group]Run ";
const ERROR = "##[error]";
const FAULT = /\b(errors?|fail(s|ed|ures?)?|fatal|panic(ked)?|traceback|not ok)\b|[a-z](Error|Exception)\b|[✖✗×]/i;
const NO_FAULT = /\b0 (errors|fail)|\bfail(ed|ures)?:? 0\b|^\s*(✓|✔|ok\b|PASS\b)/i;
/** GitHub masks the secrets that it knows of. These are tokens that a job got for itself. */
const TOKEN =
  /\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|sk-[\w-]{20,}|AKIA[A-Z\d]{16}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g;

/** A progress bar redraws its line, and only the last drawing counts. */
function asShown(line: string): string {
  const text = stripVTControlCharacters(line.replace(TIMESTAMP, "")).trimEnd();
  return text.slice(text.lastIndexOf("\r") + 1).replace(/(?!\t)\p{Cc}/gu, "");
}

/** From the first step that reports an error to the last error, without set-up, clean-up and the steps' variables. */
function failingSteps(lines: string[]): string[] {
  const firstError = lines.findIndex((line) => line.startsWith(ERROR));
  const end = firstError < 0 ? lines.length : lines.findLastIndex((line) => line.startsWith(ERROR)) + 1;
  const start = lines.slice(0, Math.max(0, firstError)).findLastIndex((line) => line.startsWith(STEP));
  let isInHeader = false;
  return lines.slice(Math.max(0, start), end).flatMap((line) => {
    if (line.startsWith(STEP)) {
      isInHeader = true;
      return [`$ ${line.slice(STEP.length)}`];
    }
    if (line.startsWith("##[endgroup]") || line.startsWith(ERROR)) isInHeader = false;
    const text = line.replace(ERROR, "Error: ").replace(/^##\[\w+\]/, "");
    return isInHeader || text === "" ? [] : [text];
  });
}

/** The command, then the end, then the first faults with what follows each, then more of the end. */
function mostTelling(lines: string[], maxLength: number): string {
  const kept = new Set<number>();
  let used = 0;
  const keep = (places: number[], upTo: number) => {
    for (const place of places.filter((one) => one in lines)) {
      if (kept.has(place)) continue;
      // A line that stands alone also needs room for the note on the gap beside it.
      const size = `${lines[place]}\n`.length + (kept.has(place - 1) || kept.has(place + 1) ? 0 : 30);
      if (used + size > upTo) return;
      kept.add(place);
      used += size;
    }
  };
  const lastFirst = [...lines.keys()].reverse();
  const faults = [...lines.entries()].filter(([, line]) => FAULT.test(line) && !NO_FAULT.test(line));
  const around = ([place]: [number, string]) =>
    Array.from({ length: LINES_AFTER_A_FAULT + 2 }, (_, n) => place + n - 1);
  keep([0, ...lastFirst], maxLength / 3);
  keep(faults.flatMap(around), maxLength);
  keep(lastFirst, maxLength);

  const places = [...kept].sort((a, b) => a - b);
  return places
    .map((place, index) => {
      const cut = place - (places[index - 1] ?? -1) - 1;
      return `${cut > 0 ? `[… ${cut} lines cut …]\n` : ""}${lines[place]}`;
    })
    .join("\n");
}

/** The part of a job's log that says why it failed. Secrets go before anything is cut, so that no half of one stays. */
export function logExcerpt(log: string, redact: (text: string) => string, maxLength = LONGEST_EXCERPT): string {
  const shown = redact(log.split("\n").map(asShown).join("\n")).replace(PRIVATE_KEY, "***").replace(TOKEN, "***");
  const lines = failingSteps(shown.split("\n")).map((line) =>
    line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).replace(/[\uD800-\uDBFF]$/, "")}…` : line,
  );
  return mostTelling(lines, maxLength);
}

const MOST_JOBS = 3;
/** Only the end of a longer log is kept, which is where a job fails. */
const KEPT_BYTES = 4 * 1024 * 1024;
const DOWNLOAD_TIMEOUT_MS = 60_000;

type Redact = (text: string) => string;

type FailedJobs = { commit: string } | { runId: number; attempt?: number } | { jobId: number };

interface JobLog {
  id: number;
  /** The workflow's and the job's. */
  name: string;
  url: string | null;
  /** Foreign text. Null when the log has expired or was deleted. */
  log: string | null;
}

export interface JobLogs {
  /** The first few jobs that failed: on a commit, in each workflow's latest run; in one run; or that one job. */
  failedJobLogs(of: FailedJobs): Promise<JobLog[]>;
  /** The telling part of a job's log, without secrets and escape codes. Null when it has expired or was deleted. */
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

/** The address is another host's and carries its own permit, so no token goes with the request. */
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

async function jobsOf(api: Api, of: FailedJobs): Promise<ListedJob[]> {
  const { actions } = api.octokit.rest;
  if ("runId" in of) return jobsOfRun(api, of.runId, of.attempt);
  if ("jobId" in of) {
    const reply = await unlessGone(actions.getJobForWorkflowRun({ ...api.repository, job_id: of.jobId }));
    return reply === null ? [] : [reply.data];
  }
  const { data } = await actions.listWorkflowRunsForRepo({
    ...api.repository,
    head_sha: of.commit,
    per_page: PAGE_SIZE,
  });
  const runs = data.workflow_runs.toSorted((a, b) => b.id - a.id);
  const latest = runs.filter(
    (run) => run === runs.find((one) => one.workflow_id === run.workflow_id && one.event === run.event),
  );
  // A run whose other jobs are still at work has no conclusion yet.
  const suspect = latest.filter((run) => hasFailed(run) || run.conclusion === null).slice(0, 10);
  return (await Promise.all(suspect.map(({ id }) => jobsOfRun(api, id)))).flat();
}

async function jobsOfRun({ octokit, repository }: Api, runId: number, attempt?: number): Promise<ListedJob[]> {
  const { listJobsForWorkflowRun, listJobsForWorkflowRunAttempt } = octokit.rest.actions;
  const run = { ...repository, run_id: runId, per_page: PAGE_SIZE };
  const listing =
    attempt === undefined
      ? octokit.paginate(listJobsForWorkflowRun, run)
      : octokit.paginate(listJobsForWorkflowRunAttempt, { ...run, attempt_number: attempt });
  return (await unlessGone(listing)) ?? [];
}

async function failedJobLogs(api: Api, of: FailedJobs, redact: Redact): Promise<JobLog[]> {
  const failed = (await jobsOf(api, of)).filter(hasFailed).slice(0, MOST_JOBS);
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
    failedJobLogs: (of) => explained(purpose, failedJobLogs(api, of, redact)),
    jobLog: (jobId) => explained(purpose, jobLog(api, jobId, redact)),
  };
}
