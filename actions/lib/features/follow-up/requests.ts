import { clip } from "../../base/text.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import { pullOfRun, takesRequests } from "../../run/follow-up.js";
import { runIdOfPullBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { requestFollowUp } from "../../run/transitions.js";
import type { GitHubHost, Host } from "../../runtime/host.js";
import { showWritten } from "../../runtime/progress.js";
import { requireModels, usableSettings, type Settings } from "../../runtime/settings.js";
import type { PullReview } from "../../trackers/github/pull-reviews.js";
import { VERBS } from "../commands/verbs.js";
import { LONGEST_MESSAGE } from "./asks.js";
import { recordPull } from "./pull.js";

/** The reviews that still request changes and have not been taken up. A later approval withdraws a person's request. */
export function unheardReviews({ follow }: Run, reviews: PullReview[]): PullReview[] {
  const isWithdrawn = ({ by }: PullReview, index: number) =>
    reviews.slice(index + 1).some((later) => later.by === by && later.state === "approved");
  return reviews.filter(
    (review, index) =>
      review.state === "changes_requested" && !follow.reviews.includes(review.id) && !isWithdrawn(review, index),
  );
}

type SweptRuling = "fix" | "leave" | "give_up";

/** Names what is wrong with one head. */
export const troubleOf = (kind: "conflict" | "checks", head: string) => `${kind}:${head}`;

/** The same trouble on the same head is tried once: a second try would be told nothing new. */
export function rulingOnTrouble({ follow }: Run, trouble: string, maxFixes: number): SweptRuling {
  if (follow.swept.includes(trouble)) return "leave";
  if (follow.swept.length < maxFixes) return "fix";
  return follow.gave_up || maxFixes === 0 ? "leave" : "give_up";
}

/** The run whose pull request this is. A branch's name alone proves nothing, and a fork's is not even looked at. */
export async function runOfPull({ github, store }: GitHubHost, number: number): Promise<Run | null> {
  const id = runIdOfPullBranch((await github.pullDetails(number))?.branch ?? "");
  if (id === null) return null;
  const view = await store.read();
  const run = (await view.run(id)) ?? (await view.archivedRun(id));
  return run && pullOfRun(run)?.number === number ? run : null;
}

/** Notes the reviews as taken up, and gives their requests. */
export function hear(run: Run, reviews: PullReview[]): FollowRequest[] {
  const unheard = unheardReviews(run, reviews);
  run.follow.reviews.push(...unheard.map(({ id }) => id));
  return unheard.map(({ by, body }) => ({ kind: "review", by, text: clip(body, LONGEST_MESSAGE) }));
}

/** Hands a run the requests that `pick` finds in it as it is at the write. Null when there are none. */
export async function handOver(host: Host, id: string, settings: Settings, pick: (run: Run) => FollowRequest[]) {
  const run = await host.store.write(`${id}: follow-up`, async (draft) => {
    const run = (await draft.view.run(id)) ?? (await draft.view.archivedRun(id));
    const requests = run && takesRequests(run) ? pick(run) : [];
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
 * Takes up a review that requests changes, and returns the run when this workflow run should go on with it. The event
 * runs on the pull request's merge ref, of which nothing is read. A review that cannot be taken up now, a sweep finds.
 */
export async function takeUpReview(host: GitHubHost, pullNumber: number, review: PullReview): Promise<Run | null> {
  if (review.by === null || !(await host.github.canWrite(review.by))) {
    host.log.warn(`${review.by} has no write access, so the review starts no fix.`);
    return null;
  }
  const run = await runOfPull(host, pullNumber);
  if (run === null || run.issue_number === null || !takesRequests(run)) {
    host.log.info(`#${pullNumber} is not a pull request that Harness follows.`);
    return null;
  }
  const { settings, broken } = await usableSettings(host.repo);
  if (broken) throw broken;
  requireModels(host, settings.config);
  await host.tracker.current(run.issue_id, settings.config.tracker);
  // A repeat goes on too: it may be the re-run of a job that died.
  return (await handOver(host, run.issue_id, settings, (stored) => hear(stored, [review]))) ?? run;
}

/** Reads the run's unmerged pull request, and records it if it has been merged or closed. */
export async function lookAtPull({ github, store }: Pick<Host, "store" | "github">, { issue_id: id, pull }: Run) {
  if (github === null || pull === null || pull.state === "merged") return null;
  const details = await github.pullDetails(pull.number);
  if (details?.state === "open") return details;
  await store.write(`${id}: pull request ${details?.state ?? "gone"}`, async (draft) => {
    const run = await draft.view.run(id);
    if (run?.pull?.number === pull.number && recordPull(run, details, new Date())) draft.putRun(run);
  });
  return details;
}

/** The run as a command should be ruled on. A merge starts no job, so one that asks for a follow-up looks first. */
export async function knowingOfMerge(host: Pick<Host, "store" | "github">, run: Run, verb: string): Promise<Run> {
  if (!VERBS.get(verb)?.isRequest || (await lookAtPull(host, run))?.state !== "merged") return run;
  return (await (await host.store.read()).run(run.issue_id)) ?? run;
}
