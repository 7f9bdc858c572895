import { clip } from "../run/clip.js";
import { findOrMake, SEND_ONCE } from "./find-or-make.js";
import { LONGEST_BODY, PAGE_SIZE, type Api } from "./github-api.js";
import { isTransient, unlessGone } from "./github-failure.js";
import { writerCheck } from "./trust.js";

const MARKER = "<!-- harness:progress -->";
const GITEA_ACTIONS_USER_ID = -2;

/**
 * A job's token cannot ask who it is, so a comment counts as ours when an app or a person with write access
 * wrote it. The marker must open it: a quoting reply carries it too.
 */
async function findComments(api: Api, issueNumber: number): Promise<{ id: number }[]> {
  const request = { ...api.repository, issue_number: issueNumber, per_page: PAGE_SIZE };
  const isWriter = writerCheck(api);
  const ours = [];
  for (const { id, body, user } of await api.octokit.paginate(api.octokit.rest.issues.listComments, request)) {
    if (!user || !body?.startsWith(MARKER)) continue;
    if (user.type === "Bot" || user.id === GITEA_ACTIONS_USER_ID || (await isWriter(user.login))) ours.push({ id });
  }
  return ours;
}

export async function showProgress(
  api: Api,
  issueNumber: number,
  markdown: string,
  knownId: number | null,
): Promise<number> {
  const { issues } = api.octokit.rest;
  const body = clip(`${MARKER}\n${markdown}`, LONGEST_BODY);
  const edit = (id: number) => issues.updateComment({ ...api.repository, comment_id: id, body });
  if (knownId !== null && (await unlessGone(edit(knownId)))) return knownId;

  const comment = { ...api.repository, issue_number: issueNumber, body };
  const { kept, isNew, duplicates } = await findOrMake({
    find: () => findComments(api, issueNumber),
    make: async () => (await issues.createComment({ ...comment, ...SEND_ONCE })).data,
    mayExist: isTransient,
  });
  if (!isNew) await edit(kept.id);
  for (const { id } of duplicates) await unlessGone(issues.deleteComment({ ...api.repository, comment_id: id }));
  return kept.id;
}
