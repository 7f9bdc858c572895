import { clip } from "../../base/text.js";
import { findOrMake } from "../find-or-make.js";
import { markerOf, type Comment, type NamedComment } from "../tracker.js";
import { isTransient, LONGEST_BODY, PAGE_SIZE, SEND_ONCE, unlessGone, type Api } from "./api.js";
import { writerCheck } from "./trust.js";

const GITEA_ACTIONS_USER_ID = -2;

export const isApp = (user: { id: number | bigint; type: string } | null) =>
  user?.type === "Bot" || user?.id === GITEA_ACTIONS_USER_ID;

export type GitHubComment = Comment & { id: number };

/** Oldest first. */
export async function listComments({ octokit, repository }: Api, issueNumber: number): Promise<GitHubComment[]> {
  const request = { ...repository, issue_number: issueNumber, per_page: PAGE_SIZE };
  return (await octokit.paginate(octokit.rest.issues.listComments, request)).map((comment) => ({
    id: comment.id,
    url: comment.html_url,
    author: comment.user?.login ?? null,
    byApp: isApp(comment.user),
    body: comment.body ?? "",
    createdAt: new Date(comment.created_at),
    updatedAt: new Date(comment.updated_at),
  }));
}

export async function deleteComment({ octokit, repository }: Api, id: number): Promise<void> {
  await unlessGone(octokit.rest.issues.deleteComment({ ...repository, comment_id: id }));
}

/**
 * Finds Harness's comments with this marker. A job's token cannot ask who it is, so any comment by an app or by a
 * person with write access counts. The marker must be at the start, because a reply that quotes the comment contains it
 * too.
 */
async function findMarked(api: Api, issueNumber: number, marker: string): Promise<{ id: number }[]> {
  const isWriter = writerCheck(api);
  const ours = [];
  for (const { id, body, author, byApp } of await listComments(api, issueNumber)) {
    if (body.startsWith(marker) && (byApp || (await isWriter(author)))) ours.push({ id });
  }
  return ours;
}

/** `issueNumber` may be the number of a pull request, which GitHub treats as an issue. */
export interface IssueComment extends NamedComment {
  issueNumber: number;
}

/** Makes the comment, or edits the one that has its name, and returns its id. */
export async function putComment(api: Api, { issueNumber, name, markdown, knownId }: IssueComment): Promise<number> {
  const { issues } = api.octokit.rest;
  const marker = markerOf(name);
  const body = clip(`${marker}\n${markdown}`, LONGEST_BODY);
  const edit = (id: number) => issues.updateComment({ ...api.repository, comment_id: id, body });
  if (knownId && (await unlessGone(edit(knownId)))) return knownId;

  const comment = { ...api.repository, issue_number: issueNumber, body };
  const { kept, isNew, duplicates } = await findOrMake({
    find: () => findMarked(api, issueNumber, marker),
    make: async () => (await issues.createComment({ ...comment, ...SEND_ONCE })).data,
    mayExist: isTransient,
  });
  if (!isNew) await edit(kept.id);
  for (const { id } of duplicates) await deleteComment(api, id);
  return kept.id;
}
