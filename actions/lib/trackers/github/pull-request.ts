import { Failure, messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import type { PastCommit } from "../../git/commits.js";
import { findOrMake } from "../find-or-make.js";
import { explained, isTransient, LONGEST_BODY, PAGE_SIZE, SEND_ONCE, statusOf, unlessGone, type Api } from "./api.js";

/** GitHub's limit is 256 characters, and Gitea's 255. */
const LONGEST_TITLE = 255;

export interface PullRequestDraft {
  head: string;
  base: string;
  title: string;
  body: string;
  /** Opens the pull request as a draft. A pull request that is already open keeps its state. */
  isDraft?: boolean;
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
}

export async function readPull({ octokit, repository }: Api, number: number): Promise<PullRequest | null> {
  const pull = (await unlessGone(octokit.rest.pulls.get({ ...repository, pull_number: number })))?.data;
  return pull ? { number, url: pull.html_url, state: pull.merged ? "merged" : pull.state } : null;
}

/** The open pull request of one of the repository's own branches, or else its latest. */
export async function pullOfBranch({ octokit, repository }: Api, branch: string): Promise<PullRequest | null> {
  const filter = { head: `${repository.owner}:${branch}`, state: "all", per_page: PAGE_SIZE } as const;
  const ours = (await octokit.paginate(octokit.rest.pulls.list, { ...repository, ...filter }))
    .filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id)
    .sort((a, b) => b.number - a.number);
  const pull = ours.find(({ state }) => state === "open") ?? ours[0];
  if (pull === undefined) return null;
  const state = pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed";
  return { number: pull.number, url: pull.html_url, state };
}

function shorten(title: string): string {
  const characters = [...title];
  return characters.length > LONGEST_TITLE ? `${characters.slice(0, LONGEST_TITLE - 1).join("")}…` : title;
}

function isDuplicate(error: unknown): boolean {
  return statusOf(error) === 409 || (statusOf(error) === 422 && /already exists/i.test(messageOf(error)));
}

async function findOpen({ octokit, repository }: Api, draft: PullRequestDraft) {
  const head = `${repository.owner}:${draft.head}`;
  const open = await octokit.paginate(octokit.rest.pulls.list, { ...repository, head, per_page: PAGE_SIZE });
  // Gitea ignores the filter, and anyone's fork can have a branch of the same name.
  const ours = open.filter((pull) => pull.head.ref === draft.head && pull.head.repo?.id === pull.base.repo.id);
  const sameBase = ours.filter((pull) => pull.base.ref === draft.base);
  // A person may have pointed the pull request at another base.
  return (sameBase.length > 0 ? sameBase : ours.slice(-1)).sort((a, b) => a.id - b.id);
}

export async function publish(api: Api, draft: PullRequestDraft): Promise<string> {
  const { pulls } = api.octokit.rest;
  const content = { ...api.repository, title: shorten(draft.title), body: clip(draft.body, LONGEST_BODY) };
  const opening = { ...content, head: draft.head, base: draft.base, ...(draft.isDraft && { draft: true }) };
  try {
    const { kept, isNew, duplicates } = await findOrMake<{ id: number; number: number; html_url: string }>({
      find: () => findOpen(api, draft),
      make: async () => (await pulls.create({ ...opening, ...SEND_ONCE })).data,
      mayExist: (error) => isTransient(error) || isDuplicate(error),
    });
    if (!isNew) await pulls.update({ ...content, pull_number: kept.number });
    // Gitea accepts both of two requests that arrive together.
    for (const { number } of duplicates)
      await pulls.update({ ...api.repository, pull_number: number, state: "closed" });
    return kept.html_url;
  } catch (error) {
    if (!/not permitted to create/i.test(messageOf(error))) throw error;
    throw new Failure(
      "setting",
      'GitHub Actions may not open pull requests in this repository. Switch on "Allow GitHub Actions to create and ' +
        'approve pull requests" under Settings > Actions > General > Workflow permissions; if it is greyed out, ' +
        `switch it on for the organisation first. The work is kept on the branch \`${draft.head}\`.`,
      { cause: error },
    );
  }
}

export const STATUS_CONTEXT = "harness";
/** GitHub refuses a longer description, and one with a character beyond the basic plane. */
const LONGEST_DESCRIPTION = 140;

export interface CommitStatus {
  commit: string;
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url: string | null;
}

/** A file in the owner's `.github` repository, which GitHub uses when a repository has no such file of its own. */
interface SharedFile {
  path: string;
  size: number;
  read(): Promise<Buffer>;
}

/** The calls that read a repository's conventions, and add a status, labels and reviewers to a pull request. */
export interface PullExtras {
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

/** `publisher` gives the API with the token that opens the pull request. The job's own token cannot see teams. */
export function pullExtras(api: Api, publisher: () => Promise<Api>): PullExtras {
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
