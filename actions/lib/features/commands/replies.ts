import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { externalOf } from "../../run/names.js";
import { isStopUntold, stopName } from "../../run/outbox.js";
import type { Clarification, Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import { trackerOf, type TrackerHost } from "../../runtime/trackers.js";
import { markerOf, trustedAmong, type Comment, type Issue, type Tracker } from "../../trackers/tracker.js";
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

/** The comments after the one in which Harness said why the run stopped, or else since it stopped. */
export function commentsSinceStop(comments: Comment[], run: Run, stoppedAt = run.status_changed_at): Comment[] {
  const told = comments.findIndex(({ body }) => body.startsWith(markerOf(stopName(run) ?? "")));
  if (told >= 0) return comments.slice(told + 1);
  // Until then, a tracker's clock or zone could make an old comment look new.
  if (isStopUntold(run)) return [];
  const since = Math.floor(Date.parse(stoppedAt ?? run.started_at) / 1000) * 1000;
  return comments.filter(({ createdAt }) => createdAt.getTime() >= since);
}

/** The answer in a comment. A reporter without write access often writes it after `/harness continue` anyway. */
function answerIn(body: string): string {
  if (body.startsWith("<!-- harness:")) return "";
  const command = parseCommand(body);
  if (command === null) return body.trim();
  return command.verb === "continue" ? command.text : "";
}

/** The comments that people wrote before the command, and have not edited since. Oldest first. */
export function repliesBefore(comments: Comment[], { commentId, at }: Command): Comment[] {
  const command = comments.findIndex(({ id }) => id === commentId);
  const commandAt = comments[command]?.createdAt ?? at;
  // Times are whole seconds, so an edit in the command's own second may have come after it.
  const isUnchanged = ({ createdAt, updatedAt }: Comment) =>
    commentId === null || (createdAt <= commandAt && (updatedAt <= createdAt || updatedAt < commandAt));
  return comments
    .slice(0, command >= 0 ? command : undefined)
    .filter((comment) => !comment.byApp && answerIn(comment.body) !== "" && isUnchanged(comment));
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
  const discussion = tracker.discussion(run);
  if (discussion === null || run.analysis === null || !waitsFor(run, "question")) return [];
  const replies = repliesBefore(commentsSinceStop(await discussion.comments(), run, run.analysis.at), command);
  const known = [issue.author, command.commentId === null ? null : command.by];
  const trusted = await trustedAmong(tracker, replies, MOST_AUTHORS_CHECKED, known);
  return trusted.map(({ author, body }) => ({ author: author ?? "", text: answerIn(body) }));
}

/**
 * Throws when the issue is gone, or is in a state in which no run may start. `named` is the issue, if the caller has
 * already read it.
 */
export async function readCommandContext(
  host: TrackerHost & Pick<Host, "log">,
  settings: Settings,
  run: Run,
  command: Command,
  named?: Issue,
): Promise<CommandContext> {
  const tracker = await trackerOf(host, settings.config, run.issue_id);
  try {
    const issue = named ?? (await tracker.current(run, settings.config.tracker));
    const edited = requireText(run, await trustedEdit(tracker, settings.config.tracker, run, issue));
    return { settings, replies: issue ? await trustedReplies(tracker, issue, run, command) : [], edited };
  } catch (error) {
    // An external tracker that is down holds up only a command that needs the item's edit or its answers.
    const needsItem = command.verb === "adopt" || waitsFor(run, "question") || externalOf(run.issue_id) === null;
    if (needsItem || !(error instanceof Failure) || error.code === "config") throw error;
    host.log.warn(`${run.issue_id} goes on with the text that it pinned. ${error.message}`);
    return { settings, replies: [], edited: null };
  }
}
