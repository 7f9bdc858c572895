// Every request that Harness sends to Linear. A field that it can do without is optional in the reply.
// Linear refuses a whole request for one field that it has retired, so each asks only for what its caller uses.
import { z } from "zod";
import type { Operation, Page } from "./api.js";

const text = z.string().nullish();
const flag = z.boolean().nullish();
const time = z.iso.datetime({ offset: true }).transform((value) => new Date(value));
const named = z.object({ name: z.string() });

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const pageOf = <Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> =>
  z.object({
    nodes: z.array(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: text }).optional(),
  });

const NAMES = "name displayName";
/** What decides whether a person is trusted. */
const STANDING = "email active guest app";
const user = z.object({
  id: text,
  name: text,
  displayName: text,
  email: text,
  active: flag,
  guest: flag,
  app: flag,
  isMe: flag,
});
export type User = z.infer<typeof user>;

/** An integration, or a person who has no account and wrote through one. */
const outsider = z.object({ name: text }).nullish();

const state = named.extend({ type: text });

/** What every reply about one issue has, so that a wrong or deleted issue is noticed whatever was asked. */
const HEAD = "id url trashed";
const head = z.object({ id: z.string(), url: text, trashed: flag });
export type Head = z.infer<typeof head>;

const ISSUE = `${HEAD} identifier previousIdentifiers title description priority createdAt archivedAt
  state { name type } creator { ${NAMES} } labels(first: 20) { nodes { name } ${PAGE_INFO} }`;
const issue = head.extend({
  identifier: z.string(),
  previousIdentifiers: z.array(z.string()).nullish(),
  title: z.string(),
  description: text,
  priority: z.number().nullish().catch(null),
  createdAt: time.default(new Date(0)),
  archivedAt: text,
  state: state.nullish(),
  creator: user.nullish(),
  labels: pageOf(named).nullish(),
});
export type IssueNode = z.infer<typeof issue>;

export const READ_ISSUE: Operation<IssueNode> = {
  text: `query ReadIssue($id: String!) { issue(id: $id) { ${ISSUE} } }`,
  field: "issue",
  value: issue,
  finds: "Issue",
};

const origin = issue.extend({ botActor: outsider, externalUserCreator: outsider, integrationSourceType: text });
export type IssueWithOrigin = z.infer<typeof origin>;

/** The issue, with who made it and through what. */
export const READ_ORIGIN: Operation<IssueWithOrigin> = {
  text: `query ReadOrigin($id: String!) {
    issue(id: $id) {
      ${ISSUE} creator { ${STANDING} } botActor { name } externalUserCreator { name } integrationSourceType
    }
  }`,
  field: "issue",
  value: origin,
  finds: "Issue",
};

export const LIST_ISSUES: Operation<Page<IssueNode>> = {
  text: `query ListIssues($filter: IssueFilter, $after: String) {
    issues(filter: $filter, first: 50, after: $after) { nodes { ${ISSUE} } ${PAGE_INFO} }
  }`,
  field: "issues",
  value: pageOf(issue),
};

/** One page of a list that an issue has. */
export type IssueList<Node> = Operation<Head & { page: Page<Node> }>;

function listOf<Node>(name: string, list: string, fields: string, node: z.ZodType<Node>): IssueList<Node> {
  const withPage = (found: Record<string, unknown>) => ({ ...found, page: found[list] });
  return {
    text: `query ${name}($id: String!, $after: String) {
      issue(id: $id) { ${HEAD} ${list}(first: 50, after: $after) { nodes { ${fields} } ${PAGE_INFO} } }
    }`,
    field: "issue",
    value: z
      .looseObject({})
      .transform(withPage)
      .pipe(head.extend({ page: pageOf(node) })),
    finds: "Issue",
  };
}

export const LIST_LABELS = listOf("ListLabels", "labels", "name", named);

export const LIST_ATTACHMENTS = listOf(
  "ListAttachments",
  "attachments",
  "title url",
  z.object({ title: text, url: z.string() }),
);

const comment = z.object({
  id: z.string(),
  body: z.string(),
  createdAt: time.default(new Date(0)),
  updatedAt: time.nullish(),
  editedAt: time.nullish(),
  user: user.nullish(),
  botActor: outsider,
  externalUser: outsider,
});
export type CommentNode = z.infer<typeof comment>;

export const LIST_COMMENTS = listOf(
  "ListComments",
  "comments",
  `id body createdAt updatedAt editedAt user { id isMe ${NAMES} ${STANDING} } botActor { name } externalUser { name }`,
  comment,
);

const change = z.object({
  createdAt: time,
  updatedAt: time.nullish(),
  actor: user.nullish(),
  botActor: outsider,
  addedLabels: z.array(named).nullish(),
  toState: named.nullish(),
  toTitle: text,
  updatedDescription: flag,
  descriptionUpdatedBy: z.array(user).nullish(),
});
export type Change = z.infer<typeof change>;

export const LIST_HISTORY = listOf(
  "ListHistory",
  "history",
  `createdAt updatedAt actor { ${STANDING} } botActor { name } addedLabels { name } toState { name } toTitle
    updatedDescription descriptionUpdatedBy { ${STANDING} }`,
  change,
);

/** The relations that other issues have to this one. */
export const LIST_RELATIONS = listOf(
  "ListRelations",
  "inverseRelations",
  "type issue { identifier trashed archivedAt state { name type } }",
  z.object({ type: z.string(), issue: issue.pick({ identifier: true, trashed: true, archivedAt: true, state: true }) }),
);

export const LIST_STATES = {
  text: `query ListStates($id: String!, $after: String) {
    issue(id: $id) { ${HEAD} state { name } team { states(first: 50, after: $after) { nodes { id name } ${PAGE_INFO} } } }
  }`,
  field: "issue",
  value: head.extend({ state: named.nullish(), team: z.object({ states: pageOf(named.extend({ id: z.string() })) }) }),
  finds: "Issue",
} as const;

export const READ_VIEWER = {
  text: "query ReadViewer { viewer { id name email organization { urlKey } } }",
  field: "viewer",
  value: user.extend({ organization: z.object({ urlKey: z.string() }).nullish() }),
};

export const FIND_TEAM = {
  text: "query FindTeam($key: String!) { teams(filter: { key: { eq: $key } }, first: 1) { nodes { id } } }",
  field: "teams",
  value: pageOf(z.unknown()),
};

export const LIST_TEAM_STATES = {
  text: `query ListTeamStates($key: String!) {
    teams(filter: { key: { eq: $key } }, first: 1) { nodes { states(first: 250) { nodes { name } ${PAGE_INFO} } } }
  }`,
  field: "teams",
  value: pageOf(z.object({ states: pageOf(named) })),
};

const done = z.object({ success: z.boolean() });

export const SET_STATE = {
  text: "mutation SetState($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }",
  field: "issueUpdate",
  value: done,
  finds: "Issue",
} as const;

export const ADD_COMMENT = {
  text: "mutation AddComment($input: CommentCreateInput!) { commentCreate(input: $input) { success comment { id } } }",
  field: "commentCreate",
  value: done.extend({ comment: z.object({ id: z.string() }).nullish() }),
  finds: "Issue",
} as const;

export const EDIT_COMMENT = {
  text: `mutation EditComment($id: String!, $input: CommentUpdateInput!) {
    commentUpdate(id: $id, input: $input) { success comment { archivedAt } }
  }`,
  field: "commentUpdate",
  value: done.extend({ comment: z.object({ archivedAt: text }).nullish() }),
  finds: "Comment",
} as const;

export const REMOVE_COMMENT = {
  text: "mutation RemoveComment($id: String!) { commentDelete(id: $id) { success } }",
  field: "commentDelete",
  value: done,
  finds: "Comment",
} as const;
