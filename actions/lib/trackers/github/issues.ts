import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { githubRunId } from "../../run/names.js";
import { hasLabel, type Issue } from "../tracker.js";
import { PAGE_SIZE, unlessGone, type Api } from "./api.js";

const payloadSchema = z.object({
  number: z.number().int().positive(),
  html_url: z.string().nullish(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.enum(["open", "closed"]).default("open"),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() })])).nullish(),
  user: z.object({ login: z.string() }).nullish(),
  /** Missing on a server that has no such links. */
  issue_dependencies_summary: z.object({ blocked_by: z.number() }).nullish(),
});

/** Reads an issue as the REST API and webhooks send it. */
export function issueFromPayload(payload: unknown): Issue {
  const parsed = payloadSchema.safeParse(payload);
  if (!parsed.success) {
    const problems = z.prettifyError(parsed.error);
    throw new Failure("protocol", `GitHub's event or reply holds no issue that Harness can read:\n${problems}`);
  }
  const { number, html_url, title, body, state, labels, user, issue_dependencies_summary: links } = parsed.data;
  return {
    id: githubRunId(number),
    number,
    url: html_url ?? null,
    title,
    body: body ?? "",
    state,
    labels: (labels ?? []).map((label) => (typeof label === "string" ? label : label.name)),
    author: user?.login ?? null,
    ...(links?.blocked_by ? { hasBlockerLinks: true } : {}),
  };
}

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
