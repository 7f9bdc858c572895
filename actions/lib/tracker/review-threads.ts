import { z } from "zod";
import { Failure, messageOf } from "../base/failure.js";
import type { ReviewThread } from "../run/follow-asks.js";
import { SEND_ONCE } from "./find-or-make.js";
import type { Api } from "./github-api.js";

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

/** GraphQL refuses with the status 200, which would pass for a fault of Harness's own. */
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
      // GraphQL drops the suffix from an app's login, and what is left may be a person's.
      const login = author && (byApp ? `${author.login}[bot]` : author.login);
      return { id, author: login, byApp, body, createdAt, editedAt: lastEditedAt };
    });
  const { id, isResolved: resolved, isOutdated: outdated, path: file } = node;
  return { id, resolved, outdated, file, line: node.line ?? node.originalLine, comments };
}

export async function listThreads({ octokit, repository }: Api, number: number): Promise<ReviewThread[]> {
  const threads: ReviewThread[] = [];
  for (let cursor: string | null = null; ;) {
    const reply: unknown = await octokit
      .graphql(THREADS_QUERY, { ...repository, number, cursor })
      .catch(explainRefusal);
    const { nodes, pageInfo } = pageSchema.parse(reply).repository.pullRequest.reviewThreads;
    threads.push(...nodes.map(threadOf));
    if (!pageInfo.hasNextPage) return threads;
    cursor = pageInfo.endCursor;
  }
}

export async function replyInThread({ octokit }: Api, thread: string, body: string): Promise<void> {
  await octokit.graphql(REPLY_MUTATION, { thread, body, ...SEND_ONCE }).catch(explainRefusal);
}
