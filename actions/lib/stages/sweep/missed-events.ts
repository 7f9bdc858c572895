import { admissionOf } from "../../run/admission.js";
import type { Settings } from "../host/settings.js";
import { admitToQueue } from "../lifecycle/admit.js";
import { readyRequests } from "../lifecycle/ready.js";
import type { GitHubHost } from "../lifecycle/trigger.js";
import { withdraw, withdrawalOf } from "../lifecycle/withdraw.js";

/** Does what the events that never arrived would have done: it cancels withdrawn runs, and queues labelled issues. */
export async function catchUp(
  host: GitHubHost,
  settings: Settings,
): Promise<{ cancelled: string[]; picked_up: string[] }> {
  const { config } = settings;
  const { labels, active_states } = config.tracker.github;
  const view = await host.store.read();
  const labelled = await host.github.labelled(labels, active_states);

  const cancelled: string[] = [];
  for (const { issue_id: id } of (await view.queue()).runs) {
    const run = labelled.some((issue) => issue.id === id) ? null : await view.readableRun(id);
    if (!run || run.issue_number === null) continue;
    // People take the label off an issue that has its pull request, and a follow-up does not need it.
    const needsLabel = run.trigger === "label" && run.follow.current === null;
    const cause = withdrawalOf(await host.github.issue(run.issue_number), needsLabel, config);
    if (cause !== null && (await withdraw(host, id, cause))) cancelled.push(id);
  }

  const picked_up: string[] = [];
  for (const { request, run } of await readyRequests(host, labelled, config, "adopt_edits")) {
    const isNews =
      request.authority === "try_again" || admissionOf(run, request.issue, request.authority, new Date()) === "start";
    if (isNews && (await admitToQueue(host, request, settings))) picked_up.push(request.issue.id);
  }
  return { cancelled, picked_up };
}
