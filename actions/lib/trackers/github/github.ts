import type { Blocker, Comment, Issue, ParentRef, SubIssueDraft } from "../tracker.js";
import { explained, openApi, statusOf, unlessGone, type Api, type Connection } from "./api.js";
import { readAttachment, type AttachmentRequest } from "./attachments.js";
import { openBlockers } from "./blockers.js";
import { deleteComment, listComments, putComment, type IssueComment } from "./comments.js";
import { listLabelled, readIssue } from "./issues.js";
import { jobLogsOn, type JobLogs } from "./job-logs.js";
import {
  publish,
  pullExtras,
  pullOfBranch,
  readPull,
  type PullExtras,
  type PullRequest,
  type PullRequestDraft,
} from "./pull-request.js";
import { pullReviews, type PullReviews } from "./pull-reviews.js";
import { repositorySettings, type RepositorySettings } from "./repository-settings.js";
import { readStopReason, type StopReason } from "./stop-reason.js";
import { openSubIssue } from "./sub-issues.js";
import { canWrite, vouchedAt } from "./trust.js";

export interface WorkflowRun {
  status: "queued" | "in_progress" | "completed";
  conclusion: string | null;
  attempt: number;
}

/** The calls on issues. The rest of Harness reaches them through `githubTracker`. */
export interface GitHubIssues extends Pick<GitHub, "putComment" | "canWrite"> {
  /** Null when it is missing, deleted or a pull request. */
  issue(number: number): Promise<Issue | null>;
  /** The issues that have any of the labels, oldest first. */
  labelled(labels: readonly string[], states: readonly Issue["state"][]): Promise<Issue[]>;
  /** See `Tracker.vouchedAt`. */
  vouchedAt(issue: Issue, labels: readonly string[]): Promise<Date | null>;
  blockers(issue: Issue): Promise<Blocker[]>;
  /** See `Tracker.openSubIssue`. */
  openSubIssue(parent: ParentRef, draft: SubIssueDraft): Promise<Issue>;
  /** Oldest first. */
  comments(issueNumber: number): Promise<Comment[]>;
  deleteComment(id: number): Promise<void>;
}

/** GitHub as the code host: pull requests, commits and workflows. */
export interface GitHub extends RepositorySettings, PullExtras, JobLogs, PullReviews {
  /** Opens the pull request of `head`, or updates the open one, and returns its URL. */
  publish(draft: PullRequestDraft): Promise<string>;
  /** Makes the comment, or edits the one that has its name, and returns its id. */
  putComment(comment: IssueComment): Promise<number>;
  pullRequest(number: number): Promise<PullRequest | null>;
  /** The open pull request of a branch, or else its latest. */
  pullOf(branch: string): Promise<PullRequest | null>;
  canWrite(login: string): Promise<boolean>;
  /** Null, with no request made, for an address that is not one of this code host's attachments. */
  attachment(request: AttachmentRequest): Promise<Buffer | null>;
  defaultBranch(): Promise<string>;
  /** `workflowFile` is a file name, such as `harness.yml`. A lost reply can make it dispatch twice. */
  dispatch(workflowFile: string, ref: string, inputs: Record<string, string>): Promise<void>;
  workflowRun(runId: number): Promise<WorkflowRun | null>;
  /** Why a workflow run's jobs were cancelled. Null when GitHub does not say, as may be so until they have ended. */
  stopReason(runId: number, attempt: number): Promise<StopReason | null>;
  /** Does nothing if the workflow run has already ended. */
  cancelWorkflowRun(runId: number, force: boolean): Promise<void>;
}

interface Options extends Connection {
  /** A separate token for opening the pull request. It is asked for each time, because an app's token expires. */
  publishToken?: () => Promise<string | null>;
  /** Takes the secrets out of a job's log. */
  redact?: (text: string) => string;
}

async function readWorkflowRun({ octokit, repository }: Api, runId: number): Promise<WorkflowRun | null> {
  const reply = await unlessGone(octokit.rest.actions.getWorkflowRun({ ...repository, run_id: runId }));
  if (reply === null) return null;
  const { status, conclusion, run_attempt: attempt = 1 } = reply.data;
  return { status: status === "completed" || status === "in_progress" ? status : "queued", conclusion, attempt };
}

async function cancelWorkflowRun({ octokit, repository }: Api, runId: number, force: boolean): Promise<void> {
  const cancel = force ? octokit.rest.actions.forceCancelWorkflowRun : octokit.rest.actions.cancelWorkflowRun;
  try {
    await unlessGone(cancel({ ...repository, run_id: runId }));
  } catch (error) {
    const alreadyEnded = statusOf(error) === 409;
    if (!alreadyEnded) throw error;
  }
}

export function connectGitHub(options: Options): GitHub & GitHubIssues {
  const api = openApi(options);
  const { repo } = options;
  const reading = (what: string, permission = "issues: read") => ({ to: `read ${what} in ${repo}`, permission });

  async function publisher() {
    const token = await options.publishToken?.();
    return token ? openApi({ ...options, token }) : api;
  }

  return {
    ...repositorySettings(api),
    ...pullExtras(api, publisher),
    ...jobLogsOn(api, options.redact ?? ((text) => text)),
    ...pullReviews(api),
    attachment: (request) => readAttachment(api, options.token, request),
    issue: (number) => explained(reading(`issue #${number}`), readIssue(api, number)),
    labelled: (labels, states) => explained(reading("the issues"), listLabelled(api, labels, states)),
    canWrite: (login) => explained(reading(`the access of ${login}`, "contents: write"), canWrite(api, login)),
    vouchedAt: (issue, labels) => explained(reading(`the history of ${issue.id}`), vouchedAt(api, issue, labels)),
    blockers: (issue) => explained(reading(`the blockers of ${issue.id}`), openBlockers(api, issue)),
    openSubIssue: (parent, draft) =>
      explained({ to: `open a sub-issue in ${repo}`, permission: "issues: write" }, openSubIssue(api, parent, draft)),
    workflowRun: (id) => explained(reading(`workflow run ${id}`, "actions: read"), readWorkflowRun(api, id)),
    stopReason: (id, attempt) =>
      explained(reading(`why workflow run ${id} stopped`, "checks: read"), readStopReason(api, id, attempt)),
    comments: (number) => explained(reading(`the comments on #${number}`), listComments(api, number)),
    deleteComment: (id) =>
      explained({ to: `delete a comment in ${repo}`, permission: "issues: write" }, deleteComment(api, id)),
    pullRequest: (number) =>
      explained(reading(`pull request #${number}`, "pull-requests: read"), readPull(api, number)),
    pullOf: (branch) =>
      explained(reading(`the pull request of \`${branch}\``, "pull-requests: read"), pullOfBranch(api, branch)),

    async defaultBranch() {
      const purpose = reading("the name of the default branch", "contents: read");
      const { data } = await explained(purpose, api.octokit.rest.repos.get(api.repository));
      return data.default_branch;
    },

    putComment(comment) {
      const purpose = {
        to: `comment on issue #${comment.issueNumber} in ${repo}`,
        permission: "issues: write",
        hint: "Check that the issue exists and is not locked",
      };
      return explained(purpose, putComment(api, comment));
    },

    async publish(draft) {
      const opener = await publisher();
      const using = opener === api ? "" : " with the publishing token";
      const purpose = {
        to: `open the pull request of \`${draft.head}\` in ${repo}${using}`,
        permission: "pull-requests: write",
        hint: `Check that \`${draft.base}\` exists and lacks these changes`,
      };
      return explained(purpose, publish(opener, draft));
    },

    async dispatch(workflowFile, ref, inputs) {
      const purpose = {
        to: `start the workflow ${workflowFile} in ${repo}`,
        permission: "actions: write",
        hint: `Check that the workflow is enabled, and has a \`workflow_dispatch\` trigger with its inputs on \`${ref}\``,
      };
      const request = { ...api.repository, workflow_id: workflowFile, ref, inputs };
      await explained(purpose, api.octokit.rest.actions.createWorkflowDispatch(request));
    },

    cancelWorkflowRun(runId, force) {
      const purpose = { to: `cancel workflow run ${runId} in ${repo}`, permission: "actions: write" };
      return explained(purpose, cancelWorkflowRun(api, runId, force));
    },
  };
}
