// The part of Linear's schema that the stand-in serves. Names and arguments are Linear's own.
import { buildSchema } from "graphql";

const PAGING = "first: Int, after: String, includeArchived: Boolean";
const LISTED = "Issue IssueLabel Comment Attachment IssueHistory IssueRelation WorkflowState Team".split(" ");

export const schema = buildSchema(`
  type Query {
    viewer: User!
    issue(id: String!): Issue!
    issues(filter: IssueFilter, ${PAGING}): IssueConnection!
    teams(filter: TeamFilter, ${PAGING}): TeamConnection!
  }
  type Mutation {
    issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
    commentCreate(input: CommentCreateInput!): CommentPayload!
    commentUpdate(id: String!, input: CommentUpdateInput!): CommentPayload!
    commentDelete(id: String!): DeletePayload!
  }

  type Issue {
    id: ID! identifier: String! previousIdentifiers: [String!]! url: String! title: String! description: String
    priority: Float! createdAt: DateTime! archivedAt: DateTime trashed: Boolean state: WorkflowState! team: Team!
    creator: User botActor: ActorBot externalUserCreator: ExternalUser integrationSourceType: IntegrationService
    labels(${PAGING}): IssueLabelConnection!
    comments(${PAGING}): CommentConnection!
    attachments(${PAGING}): AttachmentConnection!
    history(${PAGING}): IssueHistoryConnection!
    inverseRelations(${PAGING}): IssueRelationConnection!
    reactions: [Reaction!]! sharedAccess: IssueSharedAccess!
  }
  type Comment {
    id: ID! body: String! createdAt: DateTime! updatedAt: DateTime! editedAt: DateTime archivedAt: DateTime
    user: User botActor: ActorBot externalUser: ExternalUser reactions: [Reaction!]!
  }
  type IssueHistory {
    createdAt: DateTime! updatedAt: DateTime! actor: User botActor: ActorBot addedLabels: [IssueLabel!]
    toState: WorkflowState toTitle: String updatedDescription: Boolean descriptionUpdatedBy: [User!]
  }
  type User {
    id: ID! name: String! displayName: String! email: String! active: Boolean! guest: Boolean! app: Boolean!
    isMe: Boolean! organization: Organization!
  }
  type Organization { urlKey: String! }
  type ActorBot { name: String }
  type ExternalUser { name: String! }
  type IssueLabel { name: String! }
  type Attachment { id: ID! title: String! url: String! }
  type IssueRelation { type: String! issue: Issue! }
  type WorkflowState { id: ID! name: String! type: String! }
  type Team { id: ID! key: String! states(${PAGING}): WorkflowStateConnection! }
  type Reaction { id: ID! }
  type IssueSharedAccess { sharedWithUsers: [User!]! }

  type PageInfo { hasNextPage: Boolean! endCursor: String }
  ${LISTED.map((node) => `type ${node}Connection { nodes: [${node}!]! pageInfo: PageInfo! }`).join("\n")}
  type IssuePayload { success: Boolean! }
  type CommentPayload { success: Boolean! comment: Comment! }
  type DeletePayload { success: Boolean! }

  input IssueUpdateInput { stateId: String }
  input CommentCreateInput { id: String issueId: String body: String }
  input CommentUpdateInput { body: String }
  input StringComparator { eq: String eqIgnoreCase: String in: [String!] nin: [String!] }
  input TeamFilter { key: StringComparator }
  input WorkflowStateFilter { name: StringComparator type: StringComparator }
  input IssueLabelCollectionFilter { name: StringComparator }
  input IssueFilter {
    team: TeamFilter state: WorkflowStateFilter labels: IssueLabelCollectionFilter or: [IssueFilter!]
  }

  scalar DateTime
  enum IntegrationService { slack slackAsks github }

  # The SDK declares variables of these types.
  scalar CommentFilter
  scalar AttachmentFilter
  scalar IssueSortInput
  scalar PaginationOrderBy
`);
