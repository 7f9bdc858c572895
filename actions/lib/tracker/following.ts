import { clip } from "../base/text.js";
import { withEvidenceOf } from "../run/evidence-marks.js";
import type { ReviewThread } from "../run/follow-asks.js";
import type { PullReview } from "../run/follow-sweep.js";
import { LONGEST_BODY, PAGE_SIZE, type Api } from "./github-api.js";
import { explained, unlessGone } from "./github-failure.js";
import { failedAppChecks, failedWorkflowRuns, type FailedCheck } from "./pull-checks.js";
import { listThreads, replyInThread } from "./review-threads.js";

export interface PullDetails {
  state: "open" | "merged" | "closed";
  closedAt: Date | null;
  /** Null for a fork's, which is never Harness's whatever it is called. */
  branch: string | null;
  head: string;
  baseBranch: string;
  body: string;
  /** Null while GitHub is still working it out. */
  conflicts: boolean | null;
}

/** What it takes to see a pull request through, once it is open. */
export interface Following {
  pullDetails(number: number): Promise<PullDetails | null>;
  /** Oldest first. */
  reviews(number: number): Promise<PullReview[]>;
  threads(number: number): Promise<ReviewThread[]>;
  /** Sent once. After a failure, look for the reply before sending it again. */
  replyInThread(thread: string, markdown: string): Promise<void>;
  /** What people have written outside the marked evidence stays. */
  reviseEvidence(number: number, body: string): Promise<void>;
  /** Null when the two have no history in common, or one is unknown. */
  mergeBase(one: string, other: string): Promise<string | null>;
  failedWorkflowRuns(head: string): Promise<{ id: number; name: string }[]>;
  failedAppChecks(head: string): Promise<FailedCheck[]>;
}

async function readDetails({ octokit, repository }: Api, number: number): Promise<PullDetails | null> {
  const pull = (await unlessGone(octokit.rest.pulls.get({ ...repository, pull_number: number })))?.data;
  if (pull === undefined) return null;
  return {
    state: pull.merged ? "merged" : pull.state,
    closedAt: pull.closed_at ? new Date(pull.closed_at) : null,
    branch: pull.head.repo?.id === pull.base.repo.id ? pull.head.ref : null,
    head: pull.head.sha,
    baseBranch: pull.base.ref,
    body: pull.body ?? "",
    conflicts: pull.mergeable === null ? null : !pull.mergeable,
  };
}

async function listReviews({ octokit, repository }: Api, number: number): Promise<PullReview[]> {
  const request = { ...repository, pull_number: number, per_page: PAGE_SIZE };
  return (await octokit.paginate(octokit.rest.pulls.listReviews, request)).map(({ id, user, state, body }) => ({
    id,
    by: user?.login ?? null,
    state: state === "CHANGES_REQUESTED" ? "changes_requested" : state === "APPROVED" ? "approved" : "other",
    body,
  }));
}

async function revise(api: Api, number: number, fresh: string): Promise<void> {
  const revised = withEvidenceOf((await readDetails(api, number))?.body ?? "", fresh);
  const body = revised.length <= LONGEST_BODY ? revised : clip(fresh, LONGEST_BODY);
  await api.octokit.rest.pulls.update({ ...api.repository, pull_number: number, body });
}

export function following(api: Api): Following {
  const { octokit, repository } = api;
  const attempt = <T>(to: string, permission: string, work: Promise<T>) =>
    explained({ to: `${to} in ${repository.owner}/${repository.repo}`, permission }, work);
  const [read, write] = ["pull-requests: read", "pull-requests: write"];
  return {
    pullDetails: (number) => attempt(`read pull request #${number}`, read, readDetails(api, number)),
    reviews: (number) => attempt(`read the reviews of #${number}`, read, listReviews(api, number)),
    threads: (number) => attempt(`read the review threads of #${number}`, read, listThreads(api, number)),
    replyInThread: (thread, markdown) => attempt("answer a review thread", write, replyInThread(api, thread, markdown)),
    failedWorkflowRuns: (head) => attempt("list the workflow runs", "actions: read", failedWorkflowRuns(api, head)),
    failedAppChecks: (head) => attempt("list other services' checks", "checks: read", failedAppChecks(api, head)),

    reviseEvidence: (number, body) => attempt(`update pull request #${number}`, write, revise(api, number, body)),

    async mergeBase(base, head) {
      const comparison = unlessGone(octokit.rest.repos.compareCommits({ ...repository, base, head, per_page: 1 }));
      return (await attempt("compare two commits", "contents: read", comparison))?.data.merge_base_commit.sha ?? null;
    },
  };
}
