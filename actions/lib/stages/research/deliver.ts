import { researchComment } from "../../report/research.js";
import { keptReportPath, REPORT_FILE, workBranch } from "../../run/names.js";
import { headOf, succeed } from "../../run/transitions.js";
import type { Job } from "../job/job.js";

export async function reportIn({ host }: Job, commit: string): Promise<string | null> {
  return (await host.git.readFile(commit, REPORT_FILE))?.toString() ?? null;
}

async function post({ host: { github }, run, claim }: Job, markdown: string): Promise<string | null> {
  if (github === null || run.issue_number === null) return null;
  await claim.confirm();
  const id = await github.putComment({ issueNumber: run.issue_number, name: "report", markdown });
  return `${run.issue_url}#issuecomment-${id}`;
}

/** Ends a RESEARCH run. Its quotations were found before the review of this very commit, and are not sought again. */
export async function deliverReport(job: Job): Promise<void> {
  const { secrets } = job.host;
  const { reportParts } = await import("./report-parts.js");
  const parts = reportParts(secrets.redact((await reportIn(job, headOf(job.run))) ?? ""));
  const markdown = researchComment(secrets.redactAll(job.run), parts);
  const url = await post(job, markdown);
  await job.release(
    "succeed",
    (run) => {
      run.report_url = url;
      succeed(run, null, new Date());
    },
    (run, draft) => {
      draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      draft.putText(keptReportPath(run.issue_id), markdown);
    },
  );
}
