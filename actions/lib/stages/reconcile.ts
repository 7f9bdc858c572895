import { typeOf } from "../run/analysis.js";
import { keptReportPath, workBranch } from "../run/names.js";
import { cancel, succeed } from "../run/transitions.js";
import type { Job } from "./job/job.js";
import { withdrawalOf } from "./lifecycle/withdraw.js";
import { fitsBase } from "./publish/moved-base.js";
import { openPull } from "./publish/open-pull.js";
import { writePullBranch } from "./publish/pull-branch.js";
import { requireGreen, requireReviewed } from "./publish/reviewed-tree.js";
import { deliverReport } from "./research/deliver.js";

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
