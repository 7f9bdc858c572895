import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { withEvidenceOf } from "../../report/pull-request.js";
import { explained, LONGEST_BODY, PAGE_SIZE, SEND_ONCE, unlessGone, type Api } from "./api.js";
import { pullHistory, type PullHistory } from "./pull-history.js";
import { STATUS_CONTEXT } from "./pull-request.js";

export interface ThreadComment {
  id: string;
  /** Null for a deleted account. */
  author: string | null;
  byApp: boolean;
  body: string;
  createdAt: Date;
  editedAt: Date | null;
}

export interface ReviewThread {
  id: string;
  resolved: boolean;
  outdated: boolean;
  file: string;
  line: number | null;
  comments: ThreadComment[];
}

export interface PullReview {
  id: number;
  by: string | null;
  state: "changes_requested" | "approved" | "other";
  body: string;
}

// Only GraphQL tells which comments make a thread, and whether it is resolved.
const THREADS_QUERY = `query ($owner: String!, $repo: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $cursor) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved isOutdated path line originalLine
        comments(last: 100) { nodes { id state body createdAt lastEditedAt author { __typename login } } } }
    }
  } }
}`;

const REPLY_MUTATION = `mutation ($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $thread, body: $body }) { comment { id } }
}`;

const commentSchema = z.object({
  id: z.string(),
  state: z.string(),
  body: z.string(),
  createdAt: z.coerce.date(),
  lastEditedAt: z.coerce.date().nullable(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
});

const threadSchema = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  originalLine: z.number().nullable(),
  comments: z.object({ nodes: z.array(commentSchema) }),
});

const pageSchema = z.object({
  repository: z.object({
    pullRequest: z.object({
      reviewThreads: z.object({
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
        nodes: z.array(threadSchema),
      }),
    }),
  }),
});

/** GraphQL reports a refusal with status 200, so without this it would look like a bug in Harness. */
function explainRefusal(error: unknown): never {
  if (!(error instanceof Error) || error.name !== "GraphqlResponseError") throw error;
  const reason = messageOf(error).replace(/\s+/g, " ");
  if (/rate limit|went wrong/i.test(reason)) throw new Failure("network", `GitHub could not answer. ${reason}`);
  throw new Failure(
    "setting",
    `GitHub refused Harness the review threads. It needs \`pull-requests: write\`. ${reason}`,
  );
}

function threadOf(node: z.infer<typeof threadSchema>): ReviewThread {
  // A person's own token also sees the comments of a review that they have not sent yet.
  const comments = node.comments.nodes
    .filter(({ state }) => state !== "PENDING")
    .map(({ id, author, body, createdAt, lastEditedAt }) => {
      const byApp = author?.__typename === "Bot";
      // GraphQL drops `[bot]` from an app's login. Without it, the name could be a person's.
      const login = author && (byApp ? `${author.login}[bot]` : author.login);
      return { id, author: login, byApp, body, createdAt, editedAt: lastEditedAt };
    });
  const { id, isResolved: resolved, isOutdated: outdated, path: file } = node;
  return { id, resolved, outdated, file, line: node.line ?? node.originalLine, comments };
}

async function listThreads(
  { octokit, repository }: Api,
  number: number,
  mostPages = Infinity,
): Promise<ReviewThread[]> {
  const threads: ReviewThread[] = [];
  for (let cursor: string | null = null; ;) {
    const reply: unknown = await octokit
      .graphql(THREADS_QUERY, { ...repository, number, cursor })
      .catch(explainRefusal);
    const { nodes, pageInfo } = pageSchema.parse(reply).repository.pullRequest.reviewThreads;
    threads.push(...nodes.map(threadOf));
    if (!pageInfo.hasNextPage || --mostPages === 0) return threads;
    cursor = pageInfo.endCursor;
  }
}

const FAILED_CONCLUSIONS = ["failure", "timed_out"];
/**
 * A review starts Harness's own workflow, which then shows among the pull request's checks but says nothing about the
 * code.
 */
const NOT_CI = ["pull_request_review", "pull_request_review_comment"];

export interface FailedCheck {
  name: string;
  output: string;
}

/** The workflow runs that failed on a commit, unless a later run of the same workflow has replaced them. */
async function failedWorkflowRuns({ octokit, repository }: Api, head: string) {
  const request = { ...repository, head_sha: head, per_page: PAGE_SIZE };
  const runs = (await octokit.rest.actions.listWorkflowRunsForRepo(request)).data.workflow_runs
    .filter(({ event }) => !NOT_CI.includes(event))
    .sort((a, b) => a.id - b.id);
  const latest = new Map(runs.map((run) => [`${run.workflow_id} ${run.event}`, run]));
  return [...latest.values()]
    .filter(({ conclusion }) => FAILED_CONCLUSIONS.includes(conclusion ?? ""))
    .map(({ id, name }) => ({ id, name: name ?? "A workflow" }));
}

/** The failed checks of other services than Actions, which have a report in place of a log. */
async function failedAppChecks({ octokit, repository }: Api, head: string): Promise<FailedCheck[]> {
  const { data } = await octokit.rest.checks.listForRef({ ...repository, ref: head, per_page: PAGE_SIZE });
  return data.check_runs
    .filter(({ app, conclusion }) => app?.slug !== "github-actions" && FAILED_CONCLUSIONS.includes(conclusion ?? ""))
    .map(({ name, output: { title, summary, text } }) => ({
      name,
      output: [title, summary, text].filter(Boolean).join("\n"),
    }));
}

/** The contexts whose latest status has failed. A status has no log, only a line of text and a link. */
async function failedStatuses({ octokit, repository }: Api, head: string): Promise<FailedCheck[]> {
  const request = { ...repository, ref: head, per_page: PAGE_SIZE };
  const newestFirst = await octokit.paginate(octokit.rest.repos.listCommitStatusesForRef, request);
  // GitHub ignores the case of a context.
  const latest = new Map(newestFirst.reverse().map((status) => [status.context.toLowerCase(), status]));
  latest.delete(STATUS_CONTEXT);
  return [...latest.values()]
    .filter(({ state }) => state === "failure" || state === "error")
    .map(({ context, description, target_url }) => ({
      name: context,
      output: [description, target_url, "(This commit status has no log.)"].filter(Boolean).join("\n"),
    }));
}

export interface PullDetails {
  state: "open" | "merged" | "closed";
  closedAt: Date | null;
  updatedAt: string;
  /** Null when the branch is in a fork, and so is not Harness's whatever its name. */
  branch: string | null;
  head: string;
  baseBranch: string;
  body: string;
  /** Null while GitHub is still working it out. */
  conflicts: boolean | null;
}

/** The calls that follow up on an open pull request. */
export interface PullReviews extends PullHistory {
  pullDetails(number: number): Promise<PullDetails | null>;
  /** Oldest first. */
  reviews(number: number): Promise<PullReview[]>;
  threads(number: number, mostPages?: number): Promise<ReviewThread[]>;
  /** Sent once. After a failure, look for the reply before sending it again. */
  replyInThread(thread: string, markdown: string): Promise<void>;
  /** Replaces the marked evidence in the body, and keeps what people have written around it. */
  reviseEvidence(number: number, body: string): Promise<void>;
  /** Null when the two have no history in common, or one is unknown. */
  mergeBase(one: string, other: string): Promise<string | null>;
  failedWorkflowRuns(head: string): Promise<{ id: number; name: string }[]>;
  failedAppChecks(head: string): Promise<FailedCheck[]>;
  /** Never Harness's own status. */
  failedStatuses(head: string): Promise<FailedCheck[]>;
}

async function readDetails({ octokit, repository }: Api, number: number): Promise<PullDetails | null> {
  const pull = (await unlessGone(octokit.rest.pulls.get({ ...repository, pull_number: number })))?.data;
  if (pull === undefined) return null;
  return {
    state: pull.merged ? "merged" : pull.state,
    closedAt: pull.closed_at ? new Date(pull.closed_at) : null,
    updatedAt: pull.updated_at,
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

async function reviseEvidence(api: Api, number: number, fresh: string): Promise<void> {
  const revised = withEvidenceOf((await readDetails(api, number))?.body ?? "", fresh);
  const body = revised.length <= LONGEST_BODY ? revised : clip(fresh, LONGEST_BODY);
  await api.octokit.rest.pulls.update({ ...api.repository, pull_number: number, body });
}

export function pullReviews(api: Api): PullReviews {
  const { octokit, repository } = api;
  const attempt = <T>(to: string, permission: string, work: Promise<T>) =>
    explained({ to: `${to} in ${repository.owner}/${repository.repo}`, permission }, work);
  const [read, write] = ["pull-requests: read", "pull-requests: write"];
  return {
    ...pullHistory(api),
    pullDetails: (number) => attempt(`read pull request #${number}`, read, readDetails(api, number)),
    reviews: (number) => attempt(`read the reviews of #${number}`, read, listReviews(api, number)),
    threads: (number, mostPages) =>
      attempt(`read the review threads of #${number}`, read, listThreads(api, number, mostPages)),
    failedWorkflowRuns: (head) => attempt("list the workflow runs", "actions: read", failedWorkflowRuns(api, head)),
    failedAppChecks: (head) => attempt("list other services' checks", "checks: read", failedAppChecks(api, head)),
    failedStatuses: (head) => attempt("list the commit statuses", "statuses: read", failedStatuses(api, head)),
    reviseEvidence: (number, body) =>
      attempt(`update pull request #${number}`, write, reviseEvidence(api, number, body)),

    async replyInThread(thread, body) {
      const reply = octokit.graphql(REPLY_MUTATION, { thread, body, ...SEND_ONCE }).catch(explainRefusal);
      await attempt("answer a review thread", write, reply);
    },

    async mergeBase(base, head) {
      const comparison = unlessGone(octokit.rest.repos.compareCommits({ ...repository, base, head, per_page: 1 }));
      return (await attempt("compare two commits", "contents: read", comparison))?.data.merge_base_commit.sha ?? null;
    },
  };
}
