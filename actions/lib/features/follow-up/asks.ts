import { clip } from "../../base/text.js";
import type { Ask, FollowRequest, FollowUp } from "../../run/follow-up-schema.js";
import type { Report } from "../../run/protocol.js";
import type { ReviewThread, ThreadComment } from "../../trackers/github/pull-reviews.js";
import { markerOf } from "../../trackers/tracker.js";

export const LONGEST_MESSAGE = 8000;
const LONGEST_ANSWER = 2000;
const MOST_THREADS = 50;
const MOST_MESSAGES = 10;
const MOST_CHARACTERS = 40_000;

export type IsWriter = (login: string | null) => boolean;

/** Marks a thread as answered up to the comment `upto`. A failure marker leaves the thread unanswered. */
export const answerMarker = (upto: string) => markerOf(`answer-${upto}`);
export const failureMarker = (cycle: number, traceId: string) => markerOf(`unfixed-${traceId}-${cycle}`);

/** A marker counts if an app or a writer posted it, since from a terminal Harness posts with a person's token. */
export function hasMarker({ comments }: ReviewThread, marker: string, isWriter: IsWriter): boolean {
  return comments.some(({ body, byApp, author }) => body.startsWith(marker) && (byApp || isWriter(author)));
}

/** By replying, a person with write access vouches for the thread's earlier comments, as they read at that moment. */
function trustedComments({ comments }: ReviewThread, isWriter: IsWriter): ThreadComment[] {
  const unmarked = comments.filter(({ body }) => !body.startsWith("<!-- harness:"));
  const last = unmarked.findLast(({ author }) => isWriter(author));
  if (last === undefined) return [];
  // Times are whole seconds, so an edit in the reply's own second may have come after it.
  const isUnchanged = ({ editedAt }: ThreadComment) => editedAt === null || editedAt < last.createdAt;
  return unmarked
    .slice(0, unmarked.indexOf(last) + 1)
    .filter((comment) => isWriter(comment.author) || isUnchanged(comment));
}

function askOfThread(thread: ReviewThread, isWriter: IsWriter): Partial<Ask>[] {
  const comments = trustedComments(thread, isWriter);
  const upto = comments.at(-1)?.id;
  if (thread.resolved || upto === undefined || hasMarker(thread, answerMarker(upto), isWriter)) return [];
  const shown = comments.filter((_, index) => index === 0 || index > comments.length - MOST_MESSAGES);
  const messages = shown.map(({ author, body }) => ({ by: author, text: clip(body, LONGEST_MESSAGE) }));
  // The mark of a cut tells the agents that comments are missing, and becomes a notice on the run.
  messages[0]!.text += clip(comments.flatMap((comment) => (shown.includes(comment) ? [] : comment.body)).join(""), 0);
  const { id, file, line, outdated } = thread;
  return [{ kind: "thread", messages, thread: { id, file, line, outdated, upto }, answer: null }];
}

/** Everything that the fixer is asked to do: the requests' own text, then as many unanswered threads as fit. */
export function asksOf(requests: FollowRequest[], threads: ReviewThread[], isWriter: IsWriter, idsUsed = 0) {
  const own = requests
    .filter(({ text }) => text.trim() !== "")
    .map(({ id, kind, by, text }) => ({
      id,
      kind: kind === "checks" ? "check" : "instruction",
      messages: [{ by, text }],
      thread: null,
      answer: null,
    }));
  const unanswered = threads.flatMap((thread) => askOfThread(thread, isWriter));
  let remaining = MOST_CHARACTERS;
  const fitting = unanswered.filter((ask, index) => {
    remaining -= JSON.stringify(ask.messages).length;
    return index === 0 || (index < MOST_THREADS && remaining >= 0);
  });
  const asks = [...own, ...fitting].map((ask) => ({ ...ask, id: ask.id ?? `R${++idsUsed}` }) as Ask);
  return { asks, left_out: unanswered.length - fitting.length };
}

/** A later round's answer replaces an earlier one. An ask that has no answer gets the round's summary. */
export function recordAnswers({ asks }: FollowUp, { answers = [], context_summary }: Report): void {
  const { done, not_done, why } = context_summary;
  const summary = [done, not_done && `Not done: ${not_done}`, why].filter(Boolean).join(" ");
  for (const ask of asks) {
    const own = answers.find(({ id }) => id.trim().toUpperCase() === ask.id)?.text.trim();
    const answer = own || ask.answer || (summary && `No answer was given to this alone. Of the whole fix: ${summary}`);
    ask.answer = answer ? clip(answer, LONGEST_ANSWER) : null;
  }
}
