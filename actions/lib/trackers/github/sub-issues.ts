import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { DAY_MS } from "../../base/waits.js";
import { issueNumberIn } from "../../run/names.js";
import { findOrMake } from "../find-or-make.js";
import { subIssueMark, type Issue, type ParentRef, type SubIssueDraft } from "../tracker.js";
import { isTransient, LONGEST_BODY, PAGE_SIZE, SEND_ONCE, statusOf, type Api } from "./api.js";
import { isApp } from "./comments.js";
import { issueFromPayload } from "./issues.js";
import { writerCheck } from "./trust.js";

/** The server has no such link, the token may not make it, or an earlier try has made it. */
const HARMLESS_STATUSES = [403, 404, 405, 410, 422];

/** Anyone can copy the mark, so only an app's issue or a writer's counts. Oldest first. */
async function findMarked(api: Api, mark: string, since: string) {
  const { octokit, repository } = api;
  const request = { ...repository, state: "all", since, per_page: PAGE_SIZE } as const;
  const isWriter = writerCheck(api);
  const ours = [];
  for (const item of await octokit.paginate(octokit.rest.issues.listForRepo, request)) {
    const isMarked = !item.pull_request && item.body?.split("\n", 1)[0]?.includes(mark);
    if (isMarked && (isApp(item.user) || (await isWriter(item.user?.login ?? null)))) ours.push(item);
  }
  return ours.sort((a, b) => a.number - b.number);
}

/** The text says what the links do, and the run needs no label, so a server may refuse either. */
async function ifPossible(request: Promise<unknown>): Promise<void> {
  try {
    await request;
  } catch (error) {
    if (!HARMLESS_STATUSES.includes(statusOf(error) ?? 0) || /rate limit/i.test(messageOf(error))) throw error;
  }
}

export async function openSubIssue(api: Api, parent: ParentRef, draft: SubIssueDraft) {
  const { octokit, repository } = api;
  const { issues } = octokit.rest;
  const { title, labels, position } = draft;
  const parentNumber = issueNumberIn(parent.issue_id)!;
  const mark = subIssueMark(parent, position);
  const blockers = draft.blockedBy.flatMap(({ number }) => number ?? []);
  const order = blockers.length > 0 ? [`Blocked by ${blockers.map((number) => `#${number}`).join(", ")}.`] : [];
  const body = clip(
    [`Part ${position} of #${parentNumber}. ${mark}`, ...order, draft.markdown].join("\n\n"),
    LONGEST_BODY,
  );

  // The day allows for a runner's clock that is ahead of GitHub's.
  const since = new Date(Date.parse(parent.started_at) - DAY_MS).toISOString();
  const { kept, duplicates } = await findOrMake({
    find: () => findMarked(api, mark, since),
    make: async () => (await issues.create({ ...repository, title, body, ...SEND_ONCE })).data,
    mayExist: isTransient,
  });
  const at = (issue_number: number) => ({ ...repository, issue_number });
  for (const { number } of duplicates) await issues.update({ ...at(number), state: "closed" });

  await ifPossible(issues.addSubIssue({ ...at(parentNumber), sub_issue_id: Number(kept.id) }));
  for (const number of blockers) {
    const link = async () =>
      issues.addBlockedByDependency({ ...at(kept.number), issue_id: Number((await issues.get(at(number))).data.id) });
    await ifPossible(link());
  }
  await ifPossible(issues.addLabels({ ...at(kept.number), labels }));
  return { ...issueFromPayload(kept), title, body, labels } satisfies Issue;
}
