import { clip } from "../run/clip.js";
import { findOrMake, SEND_ONCE } from "./find-or-make.js";
import { LONGEST_BODY, PAGE_SIZE, type Api } from "./github-api.js";
import { isTransient, unlessGone } from "./github-failure.js";
import { writerCheck } from "./trust.js";

const MARKER = "<!-- harness:progress -->";
const GITEA_ACTIONS_USER_ID = -2;

/**
 * The ids of the issue's progress comments, oldest first. A job's token cannot ask who it is, so a comment counts
 * when an app or a person with write access wrote it. The marker must open it: a quoting reply carries it too.
 */
async function findComments(api: Api, issueNumber: number): Promise<number[]> {
  const request = { ...api.repository, issue_number: issueNumber, per_page: PAGE_SIZE };
  const isWriter = writerCheck(api);
  const ids = [];
  for (const { id, body, user } of await api.octokit.paginate(api.octokit.rest.issues.listComments, request)) {
    if (!user || !body?.startsWith(MARKER)) continue;
    if (user.type === "Bot" || user.id === GITEA_ACTIONS_USER_ID || (await isWriter(user.login))) ids.push(id);
  }
  return ids;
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

  const { ids, made } = await findOrMake<{ ids: number[]; made?: number }>({
    async find() {
      const ids = await findComments(api, issueNumber);
      return ids.length > 0 ? { ids } : undefined;
    },
    async make() {
      const { data } = await issues.createComment({ ...api.repository, issue_number: issueNumber, body, ...SEND_ONCE });
      // Another job may have made one at the same moment.
      return { ids: [data.id, ...(await findComments(api, issueNumber))], made: data.id };
    },
    mayExist: isTransient,
  });

  // Every job keeps the oldest, so two that mend at once agree.
  const kept = Math.min(...ids);
  if (kept !== made) await edit(kept);
  for (const id of new Set(ids)) {
    if (id !== kept) await unlessGone(issues.deleteComment({ ...api.repository, comment_id: id }));
  }
  return kept;
}
