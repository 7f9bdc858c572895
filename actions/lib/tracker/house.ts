import type { PastCommit } from "../git/commits.js";
import type { Api } from "./github-api.js";
import { explained, isTransient } from "./github-failure.js";

export const STATUS_CONTEXT = "harness";
/** GitHub refuses a longer description, and one with a character beyond the basic plane. */
const LONGEST_DESCRIPTION = 140;

export interface CommitStatus {
  commit: string;
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url: string | null;
}

/** A file of the owner's `.github` repository, which stands in for one that a repository lacks. */
export interface SharedFile {
  path: string;
  size: number;
  read(): Promise<Buffer>;
}

/** What it takes to learn a repository's ways, and to dress a pull request in them. */
export interface House {
  /** Newest first, from `commit` back. */
  recentCommits(commit: string, count: number): Promise<PastCommit[]>;
  /** Empty when the owner has no such repository, or the token may not see it. */
  sharedFiles(): Promise<SharedFile[]>;
  /** The latest status of a context replaces the earlier ones, so setting one twice is harmless. */
  setStatus(status: CommitStatus): Promise<void>;
  addLabels(pullNumber: number, labels: string[]): Promise<void>;
  /** `reviewer` is a login, or `organisation/team`. */
  requestReview(pullNumber: number, reviewer: string): Promise<void>;
}

async function sharedFiles({ octokit, repository }: Api): Promise<SharedFile[]> {
  const shared = { owner: repository.owner, repo: ".github" };
  const reply = await octokit.rest.git
    .getTree({ ...shared, tree_sha: "HEAD", recursive: "1" })
    .catch((error: unknown) => {
      if (isTransient(error)) throw error;
    });
  const read = async (id: string) =>
    Buffer.from((await octokit.rest.git.getBlob({ ...shared, file_sha: id })).data.content, "base64");
  const purpose = { to: `read a file of ${shared.owner}/.github`, permission: "contents: read" };
  return (reply?.data.tree ?? [])
    .filter(({ type }) => type === "blob")
    .map(({ path, size = 0, sha }) => ({ path, size, read: () => explained(purpose, read(sha)) }));
}

/** `publisher` is the API as whoever opens the pull request. A job's own token cannot see teams. */
export function houseOf(api: Api, publisher: () => Promise<Api>): House {
  const { octokit, repository } = api;
  return {
    async recentCommits(commit, count) {
      const purpose = { to: "read the base's recent commits", permission: "contents: read" };
      const listing = octokit.rest.repos.listCommits({ ...repository, sha: commit, per_page: count });
      return (await explained(purpose, listing)).data.map(({ commit: { message, author } }) => ({
        subject: message.split(/\r?\n/, 1).join(""),
        author: author?.name ?? "",
      }));
    },

    sharedFiles: () =>
      explained({ to: "look for the owner's pull request template", permission: "contents: read" }, sharedFiles(api)),

    async setStatus({ commit, state, description, url }) {
      const status = {
        sha: commit,
        context: STATUS_CONTEXT,
        state,
        description: description.replace(/[\uD800-\uDFFF]/g, "").slice(0, LONGEST_DESCRIPTION),
        target_url: url,
      };
      const purpose = { to: "set the commit status", permission: "statuses: write" };
      await explained(purpose, octokit.rest.repos.createCommitStatus({ ...repository, ...status }));
    },

    async addLabels(pullNumber, labels) {
      const { issues } = (await publisher()).octokit.rest;
      const purpose = {
        to: "label the pull request",
        permission: "pull-requests: write",
        hint: "Check pull_request.labels",
      };
      await explained(purpose, issues.addLabels({ ...repository, issue_number: pullNumber, labels }));
    },

    async requestReview(pullNumber, reviewer) {
      const { pulls } = (await publisher()).octokit.rest;
      const [login = "", team] = reviewer.replace(/^@/, "").split("/");
      const purpose = {
        to: `ask ${reviewer.replace(/^@/, "")} for a review`,
        permission: "pull-requests: write",
        hint: team
          ? "A team needs access to the repository, and HARNESS_TOKEN or an app that may read the organisation's members"
          : "A reviewer needs access to the repository, and cannot be whoever opened the pull request",
      };
      const asked = team ? { team_reviewers: [team] } : { reviewers: [login] };
      await explained(purpose, pulls.requestReviewers({ ...repository, pull_number: pullNumber, ...asked }));
    },
  };
}
