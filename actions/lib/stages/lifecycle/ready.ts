import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { contentHash, type Authority } from "../../run/admission.js";
import type { Run } from "../../run/schema.js";
import type { Issue } from "../../trackers/tracker.js";
import { requestToResume, type Request } from "./admit.js";
import type { GitHubHost } from "./trigger.js";

async function requestFor(host: GitHubHost, issue: Issue, run: Run | null, config: Config, authority: Authority) {
  const request: Request = { issue, authority, trigger: "label" };
  const isUnchanged = run?.content_hash === contentHash(issue);
  const hasStopped = run !== null && ["waiting", "failed", "cancelled"].includes(run.status);
  if (isUnchanged && !hasStopped) return request;

  const labelledAt = await host.github.vouchedAt(issue, config.tracker.github.labels);
  if (labelledAt === null) {
    if (run === null) host.log.info(`${issue.id} is skipped: nobody with write access labelled it as it now reads.`);
    return run && { ...requestToResume(run), authority };
  }
  // A label applied after the run stopped is a person asking again, whose event never arrived.
  const asksAgain = hasStopped && labelledAt.getTime() > Date.parse(run.status_changed_at ?? "");
  return asksAgain ? { ...request, authority: "try_again" as const } : request;
}

/**
 * A request for each labelled issue, under the rule that a label event meets: a writer applied the label, and the text
 * is what a trusted person saw or wrote. An edit by anyone else leaves a run on the text that was pinned for it.
 */
export async function readyRequests(host: GitHubHost, labelled: Issue[], config: Config, authority: Authority) {
  const view = await host.store.read();
  const ready: { request: Request; run: Run | null }[] = [];
  for (const issue of labelled) {
    try {
      const run = (await view.run(issue.id)) ?? (await view.archivedRun(issue.id));
      const request = await requestFor(host, issue, run, config, authority);
      if (request) ready.push({ request, run });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`${issue.id} is skipped. ${error.message}`);
    }
  }
  return ready;
}
