import { clip } from "../../base/text.js";
import type { Ask, FollowRequest, FollowUp } from "../../run/follow-up-schema.js";
import type { Report } from "../../run/protocol.js";
import type { ReviewThread, ThreadComment } from "../../trackers/github/pull-reviews.js";

export const LONGEST_MESSAGE = 8000;
const LONGEST_ANSWER = 2000;
const MOST_THREADS = 50;
const MOST_MESSAGES = 10;
const MOST_CHARACTERS = 40_000;

export type IsWriter = (login: string | null) => boolean;

/** An answer settles its thread up to the comment that it names. Word of a fix that failed settles nothing. */
export const answerMarker = (upto: string) => `<!-- harness:answer-${upto} -->`;
export const failureMarker = (cycle: number, traceId: string) => `<!-- harness:unfixed-${traceId}-${cycle} -->`;

/** From a terminal Harness writes with a person's token. */
export function carries({ comments }: ReviewThread, marker: string, isWriter: IsWriter): boolean {
  return comments.some(({ body, byApp, author }) => body.startsWith(marker) && (byApp || isWriter(author)));
}

/** A person with write access adopts, by replying, what stood in the thread when they did. */
function trustedComments({ comments }: ReviewThread, isWriter: IsWriter): ThreadComment[] {
  const said = comments.filter(({ body }) => !body.startsWith("<!-- harness:"));
  const last = said.findLast(({ author }) => isWriter(author));
  if (last === undefined) return [];
  // Times are whole seconds, so an edit in the reply's own second may have come after it.
  const stood = ({ editedAt }: ThreadComment) => editedAt === null || editedAt < last.createdAt;
  return said.slice(0, said.indexOf(last) + 1).filter((comment) => isWriter(comment.author) || stood(comment));
}

function askOfThread(thread: ReviewThread, isWriter: IsWriter): Omit<Ask, "id">[] {
  const comments = trustedComments(thread, isWriter);
  const upto = comments.at(-1)?.id;
  if (thread.resolved || upto === undefined || carries(thread, answerMarker(upto), isWriter)) return [];
  const shown = comments.filter((_, index) => index === 0 || index > comments.length - MOST_MESSAGES);
  const messages = shown.map(({ author, body }) => ({ by: author, text: clip(body, LONGEST_MESSAGE) }));
  const { id, file, line, outdated } = thread;
  return [{ kind: "thread", messages, thread: { id, file, line, outdated, upto }, answer: null }];
}

/** All that the fixer is asked: the requests' own words, then as many of the threads that await an answer as fit. */
export function asksOf(requests: FollowRequest[], threads: ReviewThread[], isWriter: IsWriter) {
  const own = requests
    .filter(({ text }) => text.trim() !== "")
    .map(({ kind, by, text }) => ({
      kind: kind === "checks" ? "check" : "instruction",
      messages: [{ by, text }],
      thread: null,
      answer: null,
    }));
  const due = threads.flatMap((thread) => askOfThread(thread, isWriter));
  let room = MOST_CHARACTERS;
  const fitting = due.filter((ask, index) => {
    room -= JSON.stringify(ask.messages).length;
    return index === 0 || (index < MOST_THREADS && room >= 0);
  });
  const asks = [...own, ...fitting].map((ask, index) => ({ id: `R${index + 1}`, ...ask }) as Ask);
  return { asks, left_out: due.length - fitting.length };
}

/** A later round's answer replaces an earlier one. With none at all, the round's own summary has to do. */
export function recordAnswers({ asks }: FollowUp, { answers = [], context_summary }: Report): void {
  const { done, not_done, why } = context_summary;
  const summary = [done, not_done && `Not done: ${not_done}`, why].filter(Boolean).join(" ");
  for (const ask of asks) {
    const own = answers.find(({ id }) => id.trim().toUpperCase() === ask.id)?.text.trim();
    const answer = own || ask.answer || (summary && `No answer was given to this alone. Of the whole fix: ${summary}`);
    ask.answer = answer ? clip(answer, LONGEST_ANSWER) : null;
  }
}
