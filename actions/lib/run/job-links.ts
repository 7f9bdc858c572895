import { literalPattern } from "../base/text.js";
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
