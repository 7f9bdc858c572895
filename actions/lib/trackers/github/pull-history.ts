// What people did and said on a pull request. Every listing is bounded, since anyone can make one long.
import { explained, PAGE_SIZE, type Api } from "./api.js";

const MOST_PAGES = 3;

export interface ListedPull {
  number: number;
  branch: string;
  state: "open" | "merged" | "closed";
  closedAt: Date | null;
  /** A comment, a review and a push each change it. */
  updatedAt: string;
}

export interface Remark {
  kind: "requested changes" | "approved" | "reviewed" | "commented" | "committed";
  /** Null for an app, a deleted account, and a commit's author who has no account. */
  by: string | null;
  text: string;
  commit?: string;
}

export interface PullHistory {
  /** Those of `numbers` that are in the first `pages` of pull requests, the last changed first. */
  changedPulls(numbers: number[], pages: number): Promise<ListedPull[]>;
  /** The reviews' own words, without their threads. */
  reviewRemarks(number: number): Promise<Remark[]>;
  conversationRemarks(number: number): Promise<Remark[]>;
  /** Without merges, which bring in other people's work. */
  commitRemarks(number: number): Promise<Remark[]>;
  commitPatch(commit: string): Promise<string>;
}

async function firstPages<T>(
  pages: AsyncIterable<{ data: T[] }>,
  most = MOST_PAGES,
  isEnough: (items: T[]) => boolean = () => false,
): Promise<T[]> {
  const items: T[] = [];
  for await (const { data } of pages) {
    items.push(...data);
    if (--most === 0 || isEnough(items)) break;
  }
  return items;
}

const personOf = (account: { login?: string; type?: string } | null) =>
  account?.type === "Bot" ? null : (account?.login ?? null);

const REVIEW_KINDS: Record<string, Remark["kind"]> = { CHANGES_REQUESTED: "requested changes", APPROVED: "approved" };

export function pullHistory({ octokit: { paginate, rest }, repository }: Api): PullHistory {
  const listing = { ...repository, per_page: PAGE_SIZE };
  const read = <T>(what: string, work: Promise<T>, permission = "pull-requests: read") =>
    explained({ to: `read ${what} in ${repository.owner}/${repository.repo}`, permission }, work);
  return {
    async changedPulls(numbers, pages) {
      const wanted = <T extends { number: number }>(pulls: T[]) =>
        pulls.filter(({ number }) => numbers.includes(number));
      const all = paginate.iterator(rest.pulls.list, { ...listing, state: "all", sort: "updated", direction: "desc" });
      const found = firstPages(all, pages, (pulls) => wanted(pulls).length >= numbers.length);
      return wanted(await read("the pull requests", found)).map((pull) => ({
        number: pull.number,
        branch: pull.head.ref,
        state: pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed",
        closedAt: pull.closed_at ? new Date(pull.closed_at) : null,
        updatedAt: pull.updated_at,
      }));
    },

    async reviewRemarks(number) {
      const pages = paginate.iterator(rest.pulls.listReviews, { ...listing, pull_number: number });
      // A person's own token also sees a review that they have not sent yet.
      return (await read(`the reviews of #${number}`, firstPages(pages)))
        .filter(({ state }) => state !== "PENDING")
        .map(({ state, user, body }) => ({ kind: REVIEW_KINDS[state] ?? "reviewed", by: personOf(user), text: body }));
    },

    async conversationRemarks(number) {
      const pages = paginate.iterator(rest.issues.listComments, { ...listing, issue_number: number });
      const comments = await read(`the comments on #${number}`, firstPages(pages));
      return comments.map(({ user, body }) => ({ kind: "commented", by: personOf(user), text: body ?? "" }));
    },

    async commitRemarks(number) {
      const pages = paginate.iterator(rest.pulls.listCommits, { ...listing, pull_number: number });
      return (await read(`the commits of #${number}`, firstPages(pages)))
        .filter(({ parents }) => parents.length === 1)
        .map(({ sha, author, commit }) => ({
          kind: "committed",
          by: personOf(author),
          text: commit.message,
          commit: sha,
        }));
    },

    async commitPatch(ref) {
      const { data } = await read(`commit ${ref}`, rest.repos.getCommit({ ...repository, ref }), "contents: read");
      return (data.files ?? [])
        .map(({ filename, status, patch }) => `${status} ${filename}\n${patch ?? ""}`)
        .join("\n");
    },
  };
}
