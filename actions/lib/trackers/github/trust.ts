import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { hasLabel, hasSubIssueMark, type Issue } from "../tracker.js";
import { isTransient, PAGE_SIZE, statusOf, unlessGone, type Api } from "./api.js";

interface IssueEvent {
  /** Null for a deleted account. */
  by: string | null;
  at: number;
}

type TimelineEvent = IssueEvent & ({ kind: "labelled"; label: string } | { kind: "renamed" });

const accountSchema = z.object({ login: z.string() }).nullish();

// GitHub says `event` and `actor` where Gitea says `type` and `user`.
const entrySchema = z.object({
  event: z.string().nullish(),
  type: z.string().nullish(),
  actor: accountSchema,
  user: accountSchema,
  created_at: z.string().nullish(),
  label: z.object({ name: z.string() }).nullish(),
  body: z.unknown().optional(),
});

function eventsOf(entry: z.infer<typeof entrySchema>): TimelineEvent[] {
  const change = { by: (entry.actor ?? entry.user)?.login ?? null, at: Date.parse(entry.created_at ?? "") };
  // Gitea has one type for adding and removing a label, and marks an addition with "1".
  const adds = entry.event === "labeled" || (entry.type === "label" && entry.body === "1");
  if (adds && entry.label) return [{ ...change, kind: "labelled", label: entry.label.name }];
  if (entry.event === "renamed" || entry.type === "change_title") return [{ ...change, kind: "renamed" }];
  return [];
}

/** Who labelled and renamed the issue, oldest first. Null when the issue is gone. */
async function readTimeline({ octokit, repository }: Api, number: number): Promise<TimelineEvent[] | null> {
  const request = { ...repository, issue_number: number, per_page: PAGE_SIZE };
  const entries = await unlessGone(octokit.paginate(octokit.rest.issues.listEventsForTimeline, request));
  return entries && z.array(entrySchema).parse(entries).flatMap(eventsOf);
}

// The timeline leaves out edits of the body, and no other REST call tells of them.
const LAST_EDIT_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { lastEditedAt editor { __typename login } } }
}`;

const lastEditSchema = z.object({
  repository: z.object({
    issue: z.object({
      lastEditedAt: z.string().nullable(),
      editor: z.object({ __typename: z.string(), login: z.string() }).nullable(),
    }),
  }),
});

async function lastBodyEdit(api: Api, number: number): Promise<IssueEvent | "never" | "unknown"> {
  try {
    const reply = await api.octokit.graphql(LAST_EDIT_QUERY, { ...api.repository, number });
    const { lastEditedAt, editor } = lastEditSchema.parse(reply).repository.issue;
    if (lastEditedAt === null) return "never";
    // GraphQL drops `[bot]` from an app's login. Without it, the name could be a person's.
    const by = editor && (editor.__typename === "Bot" ? `${editor.login}[bot]` : editor.login);
    return { by, at: Date.parse(lastEditedAt) };
  } catch (error) {
    if (isTransient(error) || statusOf(error) === 401) throw error;
    const reason = messageOf(error).replace(/\s+/g, " ");
    api.warn(`Harness cannot tell who last edited issue #${number}, so it does not trust its text: ${reason}`);
    return "unknown";
  }
}

const WRITING_PERMISSIONS = ["owner", "admin", "write"];

export async function canWrite({ octokit, repository }: Api, username: string): Promise<boolean> {
  const reply = await unlessGone(octokit.rest.repos.getCollaboratorPermissionLevel({ ...repository, username }));
  return reply !== null && WRITING_PERMISSIONS.includes(reply.data.permission);
}

/** A `canWrite` that asks about each person once. Use it for one decision only, since access can be withdrawn. */
export function writerCheck(api: Api): (login: string | null) => Promise<boolean> {
  const known = new Map<string, boolean>();
  return async (login) => {
    if (login === null) return false;
    const writes = known.get(login) ?? (await canWrite(api, login));
    known.set(login, writes);
    return writes;
  };
}

/**
 * When a person with write access last applied one of the labels. Null if none has, or if someone without write access
 * has edited the issue since.
 */
export async function vouchedAt(api: Api, issue: Issue, labels: readonly string[]): Promise<Date | null> {
  const present = labels.filter((label) => hasLabel(issue.labels, label));
  if (issue.number === null || present.length === 0) return null;
  const isWriter = writerCheck(api);

  const unseen = new Set(present.map((label) => label.toLowerCase()));
  let labelling: IssueEvent | undefined;
  let isRenamed = false;
  for (const event of ((await readTimeline(api, issue.number)) ?? []).toReversed()) {
    if (event.kind === "renamed") {
      if (!(await isWriter(event.by))) return null;
      isRenamed = true;
    } else if (unseen.delete(event.label.toLowerCase()) && (await isWriter(event.by))) {
      labelling = event;
      break;
    }
  }
  if (labelling === undefined) {
    // Harness labels its sub-issues itself, so there a writer's edit stands for the label. It asks for no second try.
    if (!issue.author?.endsWith("[bot]") || !hasSubIssueMark(issue.body)) return null;
    const edit = await lastBodyEdit(api, issue.number);
    const isWriters = typeof edit === "string" ? edit === "never" && isRenamed : await isWriter(edit.by);
    return isWriters ? new Date(0) : null;
  }

  const labelledAt = new Date(labelling.at);
  // Only its author and people with write access can edit an issue's body.
  if (await isWriter(issue.author)) return labelledAt;
  const edit = await lastBodyEdit(api, issue.number);
  // Times are whole seconds, so an edit in the label's own second may have come after it.
  const isTrusted = typeof edit === "string" ? edit === "never" : edit.at < labelling.at || (await isWriter(edit.by));
  return isTrusted ? labelledAt : null;
}
