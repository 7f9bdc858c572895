import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import { acceptsFollowUps, pullOfRun } from "../../run/follow-up.js";
import { isLocal, runIdOfPullBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { requestFollowUp } from "../../run/transitions.js";
import type { GitHubHost, Host } from "../../runtime/host.js";
import { showWritten } from "../../runtime/progress.js";
import { requireModels, usableSettings, type Settings } from "../../runtime/settings.js";
import { whyWithdrawn } from "../../runtime/trackers.js";
import type { PullReview } from "../../trackers/github/pull-reviews.js";
import { VERBS } from "../commands/verbs.js";
import { LONGEST_MESSAGE } from "./asks.js";
import { refreshPull, savePull } from "./pull-states.js";

/** The unhandled reviews that request changes. A later approval by the same person withdraws a request. */
export function unhandledReviews({ follow }: Run, reviews: PullReview[]): PullReview[] {
  const isWithdrawn = ({ by }: PullReview, index: number) =>
    reviews.slice(index + 1).some((later) => later.by === by && later.state === "approved");
  return reviews.filter(
    (review, index) =>
      review.state === "changes_requested" && !follow.reviews.includes(review.id) && !isWithdrawn(review, index),
  );
}

/**
 * The run that opened this pull request. The branch's name is not proof, so the run must record the same number. A
 * fork's branch never matches. If the pull request has been closed, reopened or merged, that is recorded.
 */
export async function runOfPull({ github, store }: GitHubHost, number: number): Promise<Run | null> {
  const details = await github.pullDetails(number);
  const id = runIdOfPullBranch(details?.branch ?? "");
  if (id === null) return null;
  const run = await (await store.read()).runOrArchived(id);
  const pull = run && pullOfRun(run);
  if (pull?.number !== number) return null;
  if (pull.state === details?.state) return run;
  await savePull(store, { id, number, details });
  return (await store.lastSeen()).runOrArchived(id);
}

/** Marks the reviews as handled, and returns a request for each new one. */
export function acceptReviews(run: Run, reviews: PullReview[]): FollowRequest[] {
  const unhandled = unhandledReviews(run, reviews);
  run.follow.reviews.push(...unhandled.map(({ id }) => id));
  return unhandled.map(({ by, body }) => ({ kind: "review", by, text: clip(body, LONGEST_MESSAGE) }));
}

/** Adds the requests that `pick` returns for the run as it is at the moment of the write. Null when there are none. */
export async function addRequests(host: Host, id: string, settings: Settings, pick: (run: Run) => FollowRequest[]) {
  const run = await host.store.write(`${id}: follow-up`, async (draft) => {
    const run = await draft.view.runOrArchived(id);
    const requests = run && acceptsFollowUps(run) ? pick(run) : [];
    if (run === null || requests.length === 0) return null;
    if (run.status === "succeeded") run.config_commit = settings.commit;
    requestFollowUp(run, requests, new Date());
    draft.putRun(run);
    return run;
  });
  if (run?.status === "queued") await showWritten(host, run);
  return run;
}

/**
 * Handles a review that requests changes, and returns the run when this workflow run should go on with it. The event
 * runs on the pull request's merge ref, and nothing is read from that ref. A review that cannot be handled now is found
 * by a later sweep.
 */
export async function handleReview(host: GitHubHost, pullNumber: number, review: PullReview): Promise<Run | null> {
  if (review.by === null || !(await host.github.canWrite(review.by))) {
    host.log.warn(`${review.by} has no write access, so the review starts no fix.`);
    return null;
  }
  const run = await runOfPull(host, pullNumber);
  if (run === null || isLocal(run) || !acceptsFollowUps(run)) {
    host.log.info(`#${pullNumber} is not a pull request that Harness follows.`);
    return null;
  }
  const { settings, broken } = await usableSettings(host.repo);
  if (broken) throw broken;
  requireModels(host, settings.config);
  const withdrawn = await whyWithdrawn(host, settings.config, run);
  if (withdrawn !== null) throw new Failure("config", `${run.issue_id} is not followed up. ${withdrawn}`);
  // Return the run for a repeated review too, since this may be the re-run of a job that died.
  return (await addRequests(host, run.issue_id, settings, (stored) => acceptReviews(stored, [review]))) ?? run;
}

/**
 * The run to check a command against. A merge starts no job, so before a follow-up command this asks GitHub whether the
 * pull request was merged.
 */
export async function withMergeState(host: Pick<Host, "store" | "github">, run: Run, verb: string): Promise<Run> {
  if (!VERBS.get(verb)?.isRequest || (await refreshPull(host, run))?.state !== "merged") return run;
  return (await (await host.store.read()).run(run.issue_id)) ?? run;
}
