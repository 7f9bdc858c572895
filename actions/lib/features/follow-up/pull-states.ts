// Records what people did with Harness's pull requests, which decides whether their runs' decisions count.
import { isDeepStrictEqual } from "node:util";
import { pullFromUrl } from "../../run/follow-up.js";
import { runIdOfPullBranch } from "../../run/names.js";
import { trackClosed } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import type { GitHubHost, Host } from "../../runtime/host.js";
import type { StateDraft } from "../../state/draft.js";
import type { PullDetails } from "../../trackers/github/pull-reviews.js";
import { pullOfEntry, storedEntries } from "../memory/knowledge.js";
import { pastRuns } from "../past-runs.js";
import { recordPull } from "./pull.js";

/** A fifth of the hourly rate limit of a job's token. */
const MOST_REQUESTS = 200;

/** What GitHub said of a run's pull request. Null details mean that it is gone. */
export interface SeenPull {
  id: string;
  number: number;
  details: Pick<PullDetails, "state" | "closedAt"> | null;
}

export async function recordSeen(draft: StateDraft, { id, number, details }: SeenPull): Promise<void> {
  const state = details?.state ?? "closed";
  // An open pull request is followed, so its run comes back from the archive.
  const run = await (state === "open" ? draft.view.runOrArchived(id) : draft.view.run(id));
  const pull = run && (run.pull ?? pullFromUrl(run.pr_url));
  if (run && pull?.number === number) {
    const isUnrecorded = run.pull === null;
    run.pull = pull;
    // A merge is final, so any other news is stale.
    if ((pull.state !== "merged" && recordPull(run, details, new Date())) || isUnrecorded) draft.putRun(run);
    return;
  }
  const before = draft.queue.closed_pulls;
  trackClosed(draft.queue, { number, state });
  if (!isDeepStrictEqual(before, draft.queue.closed_pulls)) draft.putQueue();
}

export function savePull(store: Host["store"], seen: SeenPull): Promise<void> {
  return store.write(`${seen.id}: pull request ${seen.details?.state ?? "gone"}`, (draft) => recordSeen(draft, seen));
}

/** Reads the run's unmerged pull request, and records it if it has been merged, closed or reopened. */
export async function refreshPull({ github, store }: Pick<Host, "store" | "github">, { issue_id: id, pull }: Run) {
  if (github === null || pull === null || pull.state === "merged") return null;
  const details = await github.pullDetails(pull.number);
  if (details?.state !== "open" || pull.state !== "open") await savePull(store, { id, number: pull.number, details });
  return details;
}

/** Makes the list that an earlier release did not keep. GitHub is asked about decisions whose runs do not say. */
async function listClosedPulls(host: GitHubHost): Promise<void> {
  const view = await host.store.lastSeen();
  const known = new Set((await pastRuns(view, host.log)).map(({ pull }) => pull?.number));
  const unknown = (await storedEntries(host, view))
    .map((entry) => ({ id: entry.issue_id, number: pullOfEntry(entry) ?? 0 }))
    .filter(({ number }) => number > 0 && !known.has(number))
    .sort((a, b) => b.number - a.number);
  const seen: SeenPull[] = [];
  for (const pull of unknown.slice(0, MOST_REQUESTS))
    seen.push({ ...pull, details: await host.github.pullDetails(pull.number) });

  await host.store.write("List the closed pull requests", async (draft) => {
    if (draft.queue.closed_pulls !== undefined) return;
    draft.queue.closed_pulls = [];
    for (const { pull } of (await pastRuns(draft.view, host.log)).reverse()) if (pull) trackClosed(draft.queue, pull);
    for (const pull of seen) await recordSeen(draft, pull);
    draft.putQueue();
  });
}

/** Records the closed pull requests that have been reopened or merged. It takes one request, however many there are. */
export async function watchClosedPulls(host: GitHubHost): Promise<void> {
  const closed = (await (await host.store.lastSeen()).queue()).closed_pulls;
  if (closed === undefined) return listClosedPulls(host);
  if (closed.length === 0) return;
  for (const details of await host.github.changedPulls(closed, 1)) {
    const { number, state, branch } = details;
    const id = runIdOfPullBranch(branch);
    if (id !== null && state !== "closed") await savePull(host.store, { id, number, details });
  }
}
