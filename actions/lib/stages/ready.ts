import type { Config } from "../config/schema.js";
import { contentHash, type Authority } from "../run/admission.js";
import type { Request } from "./admit.js";
import type { GitHubHost } from "./trigger.js";

/**
 * A request for each labelled issue, under the rule that a label event meets: a writer applied the label, and the text
 * is what a trusted person saw or wrote. An edit by anyone else leaves a run on the text that was pinned for it.
 */
export async function readyRequests(host: GitHubHost, config: Config, authority: Authority): Promise<Request[]> {
  const { labels, active_states } = config.tracker.github;
  const view = await host.store.read();
  const requests: Request[] = [];
  for (const issue of await host.github.labelled(labels, active_states)) {
    const run = await view.run(issue.id);
    if (run?.content_hash === contentHash(issue) || (await host.github.vouchedFor(issue, labels))) {
      requests.push({ issue, authority, trigger: "label" });
    } else if (run) {
      requests.push({ issue: { ...issue, title: run.title, body: run.body }, authority, trigger: "label" });
    } else {
      host.log.info(`${issue.id} is skipped: nobody with write access labelled it as it now reads.`);
    }
  }
  return requests;
}
