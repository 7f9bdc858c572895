import { promptText, quote } from "../agent/prompt-text.js";
import { Failure } from "../base/failure.js";
import { literalPattern } from "../base/text.js";
import type { Run } from "../run/schema.js";
import type { RunWriter } from "../runtime/run-writer.js";
import type { GitHub } from "../trackers/github/github.js";
import type { JobLink } from "../trackers/github/job-logs.js";

const RUN = String.raw`actions/runs/(?<run>\d{1,15})(?:/attempts/(?<attempt>\d{1,4}))?(?:/job/(?<job>\d{1,15}))?`;
/** A check's page, whose number is its job's. */
const CHECK = String.raw`(?:runs/|(?:pull/\d+|commit/\w+)/checks\?check_run_id=)(?<check>\d{1,15})`;

/** The workflow runs and jobs of this one repository that a text links to, each once. */
export function jobLinksIn(text: string, repoUrl: string): JobLink[] {
  const address = new RegExp(String.raw`(?<![\w/=])${literalPattern(repoUrl)}/(?:${RUN}|${CHECK})(?!\d)`, "gi");
  const links = [...text.matchAll(address)].map(({ groups: { run, attempt, job, check } = {} }): JobLink => {
    if (job ?? check) return { jobId: Number(job ?? check) };
    return { runId: Number(run), ...(attempt && { attempt: Number(attempt) }) };
  });
  return [...new Map(links.map((link) => [JSON.stringify(link), link])).values()];
}

const MOST_LINKS = 5;
const MOST_LOGS = 3;

async function logsBehind(github: GitHub | null, writer: RunWriter, link: JobLink): Promise<Run["linked_logs"]> {
  const what = "jobId" in link ? `job ${link.jobId}` : `workflow run ${link.runId}`;
  const unread = (why: string) => writer.notice(`The issue links ${what}, and no agent saw its log. ${why}`);
  try {
    const jobs = (await github?.failedJobLogs(link)) ?? [];
    if (jobs.some(({ log }) => log === null)) unread("It has expired; paste the error into the issue.");
    return jobs.flatMap(({ id, name, log }) => (log === null ? [] : [{ job_id: id, name, log }]));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    unread(error.message);
    return [];
  }
}

/** Logs expire, and the later jobs may not read them, so they are kept with the text. */
export async function pinLinkedLogs(github: GitHub | null, repoUrl: string | null, writer: RunWriter): Promise<void> {
  if (repoUrl === null) return;
  const replies = writer.run.clarifications.flatMap(({ replies }) => replies.map(({ text }) => text));
  const links = jobLinksIn([writer.run.body, ...replies].map(promptText).join("\n"), repoUrl);
  const logs = new Map(writer.run.linked_logs.map((log) => [log.job_id, log]));
  for (const link of links.slice(0, MOST_LINKS)) {
    if (logs.size < MOST_LOGS) for (const log of await logsBehind(github, writer, link)) logs.set(log.job_id, log);
  }
  if (logs.size === 0) return;
  writer.set({ linked_logs: [...logs.values()].slice(0, MOST_LOGS) });
}

export function linkedLogsSection({ linked_logs }: Run): string {
  return linked_logs
    .map(({ name, log }) => quote("The log of a failed job that the issue links", [{ exact: `${name}\n\n${log}` }]))
    .join("\n\n");
}
