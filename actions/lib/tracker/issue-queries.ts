import { PAGE_SIZE, type Api } from "./github-api.js";
import { unlessGone } from "./github-failure.js";
import { issueFromPayload } from "./github-issue.js";
import { hasLabel } from "./labels.js";
import type { Issue } from "./tracker.js";

export async function readIssue({ octokit, repository }: Api, number: number): Promise<Issue | null> {
  const reply = await unlessGone(octokit.rest.issues.get({ ...repository, issue_number: number }));
  // An issue that was moved to another repository redirects to its new number there.
  if (reply === null || reply.data.pull_request || reply.data.number !== number) return null;
  return issueFromPayload(reply.data);
}

export async function listLabelled(
  { octokit, repository }: Api,
  labels: readonly string[],
  states: readonly Issue["state"][],
): Promise<Issue[]> {
  const found = new Map<number, Issue>();
  // Several labels in one request would mean all of them, and a comma in a name would read as several.
  for (const label of labels) {
    const items = await octokit.paginate(octokit.rest.issues.listForRepo, {
      ...repository,
      labels: label.includes(",") ? undefined : label,
      state: states.length === 1 ? states[0] : "all",
      per_page: PAGE_SIZE,
    });
    for (const item of items.filter(({ pull_request }) => !pull_request)) {
      const issue = issueFromPayload(item);
      // Gitea drops the filter when no such label exists.
      if (hasLabel(issue.labels, label) && states.includes(issue.state)) found.set(item.number, issue);
    }
  }
  return [...found].sort(([a], [b]) => a - b).map(([, issue]) => issue);
}
