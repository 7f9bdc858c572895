import { clip } from "../../base/text.js";
import type { Clarification, Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { Settings } from "../../runtime/settings.js";
import type { Comment, Issue, Tracker } from "../../trackers/tracker.js";
import { trustedEdit } from "../follow-up/edits.js";
import { requireText, type IssueText } from "../queue/requests.js";
import { parseCommand, type Command } from "./verbs.js";

/** The settings and issue data needed by a command that starts work. */
export interface CommandContext {
  /** The current settings, since a person who resumes a run has often just changed the config for it. */
  settings: Settings;
  replies: Clarification["replies"];
  /** The issue, if a trusted person has edited it since the run pinned its text. */
  edited: IssueText | null;
}

export const LONGEST_REPLY = 8000;
const MOST_REPLIES = 20;
const MOST_CHARACTERS = 24_000;

type Reply = Clarification["replies"][number];

function isUnchangedSince({ id, createdAt, updatedAt }: Comment, { at, commentId }: Command): boolean {
  if (commentId === null) return true;
  // Times are whole seconds, so an edit in the command's own second may have come after it.
  return id < commentId && (updatedAt <= createdAt || updatedAt < at);
}

/** The answer in a comment. A reporter without write access often writes it after `/harness continue` anyway. */
function answerIn(body: string): string {
  if (body.startsWith("<!-- harness:")) return "";
  const command = parseCommand(body);
  if (command === null) return body.trim();
  return command.verb === "continue" ? command.text : "";
}

/** The comments that people wrote between the question and the command, and have not edited since. Oldest first. */
export function repliesBetween(comments: Comment[], askedAt: string, command: Command): Reply[] {
  const since = Math.floor(Date.parse(askedAt) / 1000) * 1000;
  return comments.flatMap((comment) => {
    const { author, byApp, body, createdAt } = comment;
    const text = answerIn(body);
    const counts = author !== null && !byApp && text !== "" && createdAt.getTime() >= since;
    return counts && isUnchangedSince(comment, command) ? [{ author, text }] : [];
  });
}

/** The replies, followed by the command's own text. Past the limits, the oldest are dropped. */
export function repliesToKeep(replies: Reply[], { by, text }: Command): Reply[] {
  const all = [...replies, ...(text === "" ? [] : [{ author: by, text }])];
  const kept = all.slice(-MOST_REPLIES).map((reply) => ({ ...reply, text: clip(reply.text, LONGEST_REPLY) }));
  while (kept.reduce((sum, reply) => sum + reply.text.length, 0) > MOST_CHARACTERS) kept.shift();
  return kept;
}

const MOST_AUTHORS_CHECKED = 50;

/** The reporter's replies count because a trusted person's command accepts them. A stranger's replies never count. */
async function trustedReplies(tracker: Tracker, issue: Issue, run: Run, command: Command) {
  const discussion = tracker.discussion(run.issue_id);
  if (discussion === null || run.analysis === null || !waitsFor(run, "question")) return [];
  const replies = repliesBetween(await discussion.comments(), run.analysis.at, command);
  const trusted = new Set([issue.author, command.commentId === null ? null : command.by]);
  const others = [...new Set(replies.map(({ author }) => author).reverse())].filter((author) => !trusted.has(author));
  for (const author of others.slice(0, MOST_AUTHORS_CHECKED)) if (await tracker.isTrusted(author)) trusted.add(author);
  return replies.filter(({ author }) => trusted.has(author));
}

/**
 * Throws when the issue is gone, or is in a state in which no run may start. `named` is the issue, if the caller has
 * already read it.
 */
export async function readCommandContext(
  tracker: Tracker,
  settings: Settings,
  run: Run,
  command: Command,
  named?: Issue,
): Promise<CommandContext> {
  const issue = named ?? (await tracker.current(run.issue_id, settings.config.tracker, run.issue_file));
  const edited = requireText(run, await trustedEdit(tracker, settings.config.tracker, run, issue));
  return { settings, replies: issue ? await trustedReplies(tracker, issue, run, command) : [], edited };
}
