import { writePullBranch } from "../features/publish/commits.js";
import { fitsBase, requireGreen, requireReviewed } from "../features/publish/final-checks.js";
import { openPull } from "../features/publish/pull-request.js";
import { withdrawalOf } from "../features/queue/amend.js";
import { deliverReport } from "../features/research/deliver.js";
import { typeOf } from "../run/analysis.js";
import { keptReportPath, workBranch } from "../run/names.js";
import { cancel, succeed } from "../run/transitions.js";
import type { Job } from "../runtime/run-writer.js";

async function withdrawal({ host, run, config }: Job): Promise<string | null> {
  if (host.github === null || run.issue_number === null) return null;
  return withdrawalOf(await host.github.issue(run.issue_number), false, config);
}

/** The reconcile stage: it publishes exactly the tree that passed the checks and the last review. */
export async function reconcile(job: Job): Promise<void> {
  requireReviewed(job.run);
  const withdrawn = await withdrawal(job);
  if (withdrawn !== null) return job.release("cancel", (run) => cancel(run, withdrawn, new Date()));
  if (typeOf(job.run) === "RESEARCH") return deliverReport(job);

  await requireGreen(job);
  if (!(await fitsBase(job))) return;

  const { pull, url } = await openPull(job, await writePullBranch(job));
  await job.release(
    "succeed",
    (run) => succeed(run, url, new Date()),
    (run, draft) => {
      draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      if (url === null) draft.putText(keptReportPath(run.issue_id), `# ${pull.title}\n\n${pull.body}\n`);
    },
  );
}
