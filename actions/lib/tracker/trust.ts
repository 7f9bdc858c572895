import type { Api } from "./github-api.js";
import { unlessGone } from "./github-failure.js";
import { lastBodyEdit, readTimeline, type Change } from "./issue-history.js";
import { hasLabel } from "./labels.js";
import type { Issue } from "./tracker.js";

const WRITING_PERMISSIONS = ["owner", "admin", "write"];

export async function canWrite({ octokit, repository }: Api, username: string): Promise<boolean> {
  const reply = await unlessGone(octokit.rest.repos.getCollaboratorPermissionLevel({ ...repository, username }));
  return reply !== null && WRITING_PERMISSIONS.includes(reply.data.permission);
}

/** Asks about each person once. It lasts for one decision, since access can be withdrawn. */
export function writerCheck(api: Api): (login: string | null) => Promise<boolean> {
  const known = new Map<string, boolean>();
  return async (login) => {
    if (login === null) return false;
    const writes = known.get(login) ?? (await canWrite(api, login));
    known.set(login, writes);
    return writes;
  };
}

export async function vouchedAt(api: Api, issue: Issue, labels: readonly string[]): Promise<Date | null> {
  const present = labels.filter((label) => hasLabel(issue.labels, label));
  if (issue.number === null || present.length === 0) return null;
  const isWriter = writerCheck(api);

  const unseen = new Set(present.map((label) => label.toLowerCase()));
  let approval: Change | undefined;
  for (const event of ((await readTimeline(api, issue.number)) ?? []).toReversed()) {
    if (event.kind === "renamed") {
      if (!(await isWriter(event.by))) return null;
    } else if (unseen.delete(event.label.toLowerCase()) && (await isWriter(event.by))) {
      approval = event;
      break;
    }
  }
  if (approval === undefined) return null;

  const labelledAt = new Date(approval.at);
  // Only its author and people with write access can edit an issue's body.
  if (await isWriter(issue.author)) return labelledAt;
  const edit = await lastBodyEdit(api, issue.number);
  // Times are whole seconds, so an edit in the label's own second may have come after it.
  const isTrusted = typeof edit === "string" ? edit === "never" : edit.at < approval.at || (await isWriter(edit.by));
  return isTrusted ? labelledAt : null;
}
