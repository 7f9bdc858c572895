import { Failure } from "../../base/failure.js";
import { waitFor } from "../../base/waits.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import { takesRequests } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import type { GitHubHost } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import type { Settings } from "../../runtime/settings.js";
import type { PullDetails } from "../../trackers/github/pull-reviews.js";
import { writersAmong } from "./answer.js";
import { handOver, hear, lookAtPull, rulingOnTrouble, troubleOf, unheardReviews } from "./requests.js";
import { checkRequests, failedJobs } from "./start.js";
import { gaveUpComment } from "./wording.js";

const MERGE_PATIENCE_MS = 2000;

export interface Followed {
  followed_up: string[];
  merged: string[];
  closed: string[];
}

interface Trouble {
  name: string;
  requests(): Promise<FollowRequest[]>;
}

/** GitHub works out whether a pull request merges only once it is asked. */
async function conflicts(host: GitHubHost, number: number, pull: PullDetails): Promise<boolean> {
  if (pull.conflicts !== null) return pull.conflicts;
  await waitFor(MERGE_PATIENCE_MS, host.signal);
  return (await host.github.pullDetails(number))?.conflicts ?? false;
}

/** A conflict comes first, since checks say little of a head that cannot be merged. */
async function troubleWith(host: GitHubHost, number: number, pull: PullDetails): Promise<Trouble | null> {
  const { github, log } = host;
  if (await conflicts(host, number, pull)) {
    const request: FollowRequest = { kind: "conflict", by: null, text: "" };
    return { name: troubleOf("conflict", pull.head), requests: () => Promise.resolve([request]) };
  }
  const runs = await github.failedWorkflowRuns(pull.head);
  const others = await github.failedAppChecks(pull.head).catch((error: unknown) => {
    if (!(error instanceof Failure) || error.code !== "setting") throw error;
    log.info(`Only the checks of GitHub Actions are followed on #${number}. ${error.message}`);
    return [];
  });
  if (runs.length + others.length === 0) return null;
  const requests = async () => checkRequests([...(await failedJobs(github, runs)), ...others]);
  return { name: troubleOf("checks", pull.head), requests };
}

async function giveUp(host: GitHubHost, { issue_id: id, trace_id }: Run, number: number, limit: number) {
  await commentOnGitHub(host, number, `auto-fixes-${trace_id}`, gaveUpComment(limit));
  await host.store.write(`${id}: no more automatic fixes`, async (draft) => {
    const run = await draft.view.run(id);
    if (run) draft.putRun({ ...run, follow: { ...run.follow, gave_up: true } });
  });
}

/** Asks for what an open pull request needs. True when it needs anything. */
async function follow(host: GitHubHost, seen: Run, number: number, pull: PullDetails, settings: Settings) {
  const { github } = host;
  const limit = settings.config.follow_up.max_auto_fixes;
  const unheard = unheardReviews(seen, await github.reviews(number));
  const authors = unheard.map(({ by }) => by);
  const isWriter = await writersAmong(github, authors.reverse());
  const reviews = unheard.filter(({ by }) => isWriter(by));

  const trouble = seen.status === "succeeded" && limit > 0 ? await troubleWith(host, number, pull) : null;
  const ruling = trouble ? rulingOnTrouble(seen, trouble.name, limit) : "leave";
  if (ruling === "give_up") await giveUp(host, seen, number, limit);
  if ((reviews.length === 0 && ruling !== "fix") || seen.issue_number === null) return false;
  if ((await host.tracker.whyWithdrawn(seen.issue_id, settings.config.tracker)) !== null) return false;

  const repairs = trouble && ruling === "fix" ? await trouble.requests() : [];
  const handed = await handOver(host, seen.issue_id, settings, (run) => {
    // A run that has been at work since it was looked at may have mended the trouble.
    const isAsSeen = run.status === "succeeded" && run.review_cycle === seen.review_cycle;
    if (trouble === null || repairs.length === 0 || !isAsSeen) return hear(run, reviews);
    run.follow.swept.push(trouble.name);
    return [...hear(run, reviews), ...repairs];
  });
  return handed !== null;
}

/** Goes through Harness's open pull requests. With no settings it only records those that are merged or closed. */
export async function followPulls(host: GitHubHost, settings: Settings | null): Promise<Followed> {
  const followed: Followed = { followed_up: [], merged: [], closed: [] };
  const view = await host.store.lastSeen();
  for (const { issue_id: id, number } of (await view.queue()).pulls) {
    const run = await view.readableRun(id);
    if (run?.pull?.state !== "open") continue;
    try {
      const pull = await lookAtPull(host, run);
      if (pull?.state !== "open") followed[pull?.state ?? "closed"].push(id);
      else if (settings === null || pull.branch !== run.branch || !takesRequests(run)) continue;
      else if (await follow(host, run, number, pull, settings)) followed.followed_up.push(id);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`Pull request #${number} was not followed. ${error.message}`);
      // An outage or a spent rate limit would only be met again for each of the rest.
      if (error.code === "network") break;
    }
  }
  return followed;
}
