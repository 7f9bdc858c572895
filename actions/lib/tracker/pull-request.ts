import { Failure, messageOf } from "../base/failure.js";
import { clip } from "../base/text.js";
import { findOrMake, SEND_ONCE } from "./find-or-make.js";
import { LONGEST_BODY, PAGE_SIZE, type Api } from "./github-api.js";
import { isTransient, statusOf, unlessGone } from "./github-failure.js";
import type { PullRequestDraft } from "./tracker.js";

/** GitHub's limit is 256 characters, and Gitea's 255. */
const LONGEST_TITLE = 255;

interface Pull {
  id: number;
  number: number;
  html_url: string;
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

async function findOpen({ octokit, repository }: Api, draft: PullRequestDraft): Promise<Pull[]> {
  const head = `${repository.owner}:${draft.head}`;
  const open = await octokit.paginate(octokit.rest.pulls.list, { ...repository, head, per_page: PAGE_SIZE });
  // Gitea ignores the filter, and anyone's fork can have a branch of the same name.
  const ours = open.filter((pull) => pull.head.ref === draft.head && pull.head.repo?.id === pull.base.repo.id);
  const sameBase = ours.filter((pull) => pull.base.ref === draft.base);
  // A person may have pointed the pull request at another base.
  return sameBase.length > 0 ? sameBase : ours.slice(-1);
}

async function close({ octokit, repository }: Api, number: number): Promise<void> {
  await octokit.rest.pulls.update({ ...repository, pull_number: number, state: "closed" });
}

export async function publish(api: Api, draft: PullRequestDraft): Promise<string> {
  const { pulls } = api.octokit.rest;
  const content = { ...api.repository, title: shorten(draft.title), body: clip(draft.body, LONGEST_BODY) };
  const opening = { ...content, head: draft.head, base: draft.base, ...(draft.isDraft && { draft: true }) };
  try {
    const { kept, isNew, duplicates } = await findOrMake<Pull>({
      find: () => findOpen(api, draft),
      make: async () => (await pulls.create({ ...opening, ...SEND_ONCE })).data,
      mayExist: (error) => isTransient(error) || isDuplicate(error),
    });
    if (!isNew) await pulls.update({ ...content, pull_number: kept.number });
    // Gitea accepts both of two requests that arrive together.
    for (const { number } of duplicates) await close(api, number);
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
