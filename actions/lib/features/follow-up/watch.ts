import { Failure } from "../../base/failure.js";
import { waitFor } from "../../base/waits.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import { acceptsFollowUps } from "../../run/follow-up.js";
import { isLocal } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { GitHubHost } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import type { Settings } from "../../runtime/settings.js";
import { whyWithdrawn } from "../../runtime/trackers.js";
import type { PullDetails } from "../../trackers/github/pull-reviews.js";
import { writersAmong } from "./answer.js";
import { failedChecks } from "./failed-checks.js";
import { refreshPull, watchClosedPulls } from "./pull-states.js";
import { acceptReviews, addRequests, unhandledReviews } from "./requests.js";
import { gaveUpComment } from "./wording.js";

const MERGEABILITY_WAIT_MS = 2000;

export interface Followed {
  followed_up: string[];
  merged: string[];
  closed: string[];
}

interface Problem {
  /** The kind of problem and the head that has it, as stored in `follow.swept`. */
  name: string;
  requests(): Promise<FollowRequest[]>;
}

/** GitHub computes mergeability only after it is first asked, so an unknown answer is asked for again. */
async function hasConflicts(host: GitHubHost, number: number, pull: PullDetails): Promise<boolean> {
  if (pull.conflicts !== null) return pull.conflicts;
  await waitFor(MERGEABILITY_WAIT_MS, host.signal);
  return (await host.github.pullDetails(number))?.conflicts ?? false;
}

/** A conflict comes first, since checks say little of a head that cannot be merged. */
async function findProblem(host: GitHubHost, number: number, pull: PullDetails): Promise<Problem | null> {
  if (await hasConflicts(host, number, pull)) {
    const request: FollowRequest = { kind: "conflict", by: null, text: "" };
    return { name: `conflict:${pull.head}`, requests: () => Promise.resolve([request]) };
  }
  const requests = await failedChecks(host.github, host.log, pull.head);
  return requests && { name: `checks:${pull.head}`, requests };
}

/** The same problem on the same head is tried only once, since a second try would have no new information. */
export function rulingOnProblem({ follow }: Run, problem: string, maxFixes: number): "fix" | "leave" | "give_up" {
  if (follow.swept.includes(problem)) return "leave";
  if (follow.swept.length < maxFixes) return "fix";
  return follow.gave_up || maxFixes === 0 ? "leave" : "give_up";
}

async function giveUp(host: GitHubHost, { issue_id: id, trace_id }: Run, number: number, limit: number) {
  await commentOnGitHub(host, number, `auto-fixes-${trace_id}`, gaveUpComment(limit));
  await host.store.write(`${id}: no more automatic fixes`, async (draft) => {
    const run = await draft.view.run(id);
    if (run) draft.putRun({ ...run, follow: { ...run.follow, gave_up: true } });
  });
}

/** Requests a follow-up for new reviews, failed checks or a conflict. Returns true if it requested one. */
async function followPull(host: GitHubHost, seen: Run, number: number, pull: PullDetails, settings: Settings) {
  const { github } = host;
  const limit = settings.config.follow_up.max_auto_fixes;
  const unhandled = unhandledReviews(seen, await github.reviews(number));
  const authors = unhandled.map(({ by }) => by);
  const isWriter = await writersAmong(github, authors.reverse());
  const reviews = unhandled.filter(({ by }) => isWriter(by));

  const problem = seen.status === "succeeded" && limit > 0 ? await findProblem(host, number, pull) : null;
  const ruling = problem ? rulingOnProblem(seen, problem.name, limit) : "leave";
  if (ruling === "give_up") await giveUp(host, seen, number, limit);
  if ((reviews.length === 0 && ruling !== "fix") || isLocal(seen)) return false;
  if ((await whyWithdrawn(host, settings.config, seen)) !== null) return false;

  const repairs = problem && ruling === "fix" ? await problem.requests() : [];
  const updated = await addRequests(host, seen.issue_id, settings, (run) => {
    // If the run has worked since it was read, it may already have fixed the problem.
    const isUnchanged = run.status === "succeeded" && run.review_cycle === seen.review_cycle;
    if (problem === null || repairs.length === 0 || !isUnchanged) return acceptReviews(run, reviews);
    run.follow.swept.push(problem.name);
    return [...acceptReviews(run, reviews), ...repairs];
  });
  return updated !== null;
}

/** Goes through Harness's open pull requests. With no settings it only records those that are merged or closed. */
export async function followPulls(host: GitHubHost, settings: Settings | null): Promise<Followed> {
  const followed: Followed = { followed_up: [], merged: [], closed: [] };
  await watchClosedPulls(host).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(`The closed pull requests were not checked. ${error.message}`);
  });
  const view = await host.store.lastSeen();
  for (const { issue_id: id, number } of (await view.queue()).pulls) {
    const run = await view.readableRun(id);
    if (run?.pull?.state !== "open") continue;
    try {
      const pull = await refreshPull(host, run);
      if (pull?.state !== "open") followed[pull?.state ?? "closed"].push(id);
      else if (settings === null || pull.branch !== run.branch || !acceptsFollowUps(run)) continue;
      else if (await followPull(host, run, number, pull, settings)) followed.followed_up.push(id);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`Pull request #${number} was not followed. ${error.message}`);
      // An outage or an exhausted rate limit would fail for every remaining pull request too.
      if (error.code === "network") break;
    }
  }
  return followed;
}
