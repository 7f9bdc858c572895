import { pullRequest } from "../report/pull-request.js";
import { typeOf } from "../run/classification.js";
import { Failure } from "../run/failure.js";
import { workBranch } from "../run/names.js";
import { keptReportPath } from "../run/research.js";
import type { Run } from "../run/schema.js";
import { cancel, succeed } from "../run/transitions.js";
import type { PullRequestDraft } from "../tracker/tracker.js";
import { checkEverything } from "./evidence/verify.js";
import type { Host } from "./host/host.js";
import type { Job } from "./job/job.js";
import { headOf } from "./job/work-branch.js";
import { withdrawalOf } from "./lifecycle/withdraw.js";
import { fitsBase } from "./publish/moved-base.js";
import { writePullBranch } from "./publish/pull-branch.js";
import { deliverReport } from "./research/deliver.js";

export function draftOf({ secrets }: Pick<Host, "secrets">, run: Run): PullRequestDraft {
  return { head: run.branch, base: run.base_branch, ...pullRequest(secrets.redactAll(run)) };
}

async function withdrawal({ host, run, config }: Job): Promise<string | null> {
  if (host.github === null || run.issue_number === null) return null;
  return withdrawalOf(await host.github.issue(run.issue_number), false, config);
}

/** The reconcile stage: it publishes exactly the tree that passed the checks and the last review. */
export async function reconcile(job: Job): Promise<void> {
  const { host } = job;
  const last = job.run.review_history.at(-1);
  if (last?.verdict !== "PASS" || last.commit !== headOf(job.run)) {
    throw new Failure(
      "state",
      "The run's work is not the commit that the last review passed. Edit the issue to start over.",
    );
  }
  const withdrawn = await withdrawal(job);
  if (withdrawn !== null) return job.release("cancel", (run) => cancel(run, withdrawn, new Date()));
  if (typeOf(job.run) === "RESEARCH") return deliverReport(job);

  const { failures, record } = await checkEverything(job, headOf(job.run));
  job.claim.defer(record);
  if (failures !== null)
    throw new Failure("ci_failed", `The final tree fails its checks. The work is kept.\n\n${failures}`);
  if (!(await fitsBase(job))) return;

  await writePullBranch(job);
  await job.claim.confirmIfLapsed();
  const pull = draftOf(host, job.run);
  const url = (await host.github?.publish(pull)) ?? null;
  await job.release(
    "succeed",
    (run) => succeed(run, url, new Date()),
    (run, draft) => {
      draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (url === null) draft.putText(keptReportPath(run.issue_id), `# ${pull.title}\n\n${pull.body}\n`);
    },
  );
}
