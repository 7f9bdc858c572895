import { commentsSection, type AnalysisRequest } from "../agent/roles/analyst.js";
import { cutTextNotices, hiddenTextNotices } from "../agent/unread-text.js";
import { Failure } from "../base/failure.js";
import { someOf } from "../base/text.js";
import type { Config } from "../config/schema.js";
import { externalOf } from "../run/names.js";
import type { Run } from "../run/schema.js";
import type { RunWriter } from "../runtime/run-writer.js";
import { trackerOf, type TrackerHost } from "../runtime/trackers.js";
import { trustedAmong, type Comment, type Tracker } from "../trackers/tracker.js";

const MOST_AUTHORS_CHECKED = 20;
const WHOSE_COMMENTS = `Of the last ${MOST_AUTHORS_CHECKED} people to comment, only those with write access are read.`;
const NOT_DISCUSSION = /^\s*(<!-- harness:|\/harness\b)/;

export const isDiscussion = ({ author, byApp, body }: Comment) =>
  author !== null && !byApp && !NOT_DISCUSSION.test(body);

type CommentParts = TrackerHost & { config: Config; writer: RunWriter };

/** What trusted people said on the issue, beyond the answers that the run holds, and who else commented. */
export async function discussionOf(tracker: Tracker, run: Run) {
  const adopted = new Set(run.clarifications.flatMap(({ replies }) => replies.map(({ text }) => text.trim())));
  const comments = (await tracker.discussion(run)?.comments()) ?? [];
  const said = comments.filter((comment) => isDiscussion(comment) && !adopted.has(comment.body.trim()));
  const trusted = await trustedAmong(tracker, said, MOST_AUTHORS_CHECKED);
  const unread = new Set(said.flatMap((comment) => (trusted.includes(comment) ? [] : comment.author!)).reverse());
  return { kept: trusted.map(({ author, body }) => ({ author: author!, text: body })), unread };
}

async function readComments(parts: CommentParts): Promise<AnalysisRequest["comments"]> {
  const { config, writer } = parts;
  const { run } = writer;
  const { kept, unread } = await discussionOf(await trackerOf(parts, config, run.issue_id), run);
  const why = externalOf(run.issue_id) ? "Only trusted accounts are read." : WHOSE_COMMENTS;
  if (unread.size > 0) writer.notice(`Comments on the issue by ${someOf([...unread])} were not read. ${why}`);
  const place = "the comments on the issue";
  const passages = kept.map(({ text }) => ({ rendered: text }));
  for (const notice of [...hiddenTextNotices(place, passages), ...cutTextNotices(place, [commentsSection(kept)])])
    writer.notice(notice);
  return kept;
}

/** Trusted people's comments on the issue, except for the answers that the run already holds. */
export async function trustedComments(parts: CommentParts): Promise<AnalysisRequest["comments"]> {
  try {
    return await readComments(parts);
  } catch (error) {
    // An external tracker can be down for longer than a run has attempts.
    if (!(error instanceof Failure) || externalOf(parts.writer.run.issue_id) === null) throw error;
    parts.writer.notice(`No agent read the comments on the item. ${error.message}`);
    return [];
  }
}
