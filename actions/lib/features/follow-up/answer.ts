import type { Log } from "../../report/log.js";
import { followUpOf, type FollowUpEnding } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { ReviewThread } from "../../trackers/github/pull-reviews.js";
import { noteRefusal } from "../publish/pull-request.js";
import { answerMarker, failureMarker, hasMarker, type IsWriter } from "./asks.js";
import { cancelledComment, followUpComment, threadAnswer, waitingComment } from "./wording.js";

const MOST_AUTHORS_CHECKED = 50;

/** Checks each login's write access once. Logins past the limit count as having none. */
export async function writersAmong(github: GitHub, logins: (string | null)[]): Promise<IsWriter> {
  const writers = new Set<string | null>();
  const people = [...new Set(logins)].filter((login) => login !== null);
  for (const login of people.slice(0, MOST_AUTHORS_CHECKED)) if (await github.canWrite(login)) writers.add(login);
  return (login) => writers.has(login);
}

/** The threads that pass `filter`, and which of their authors have write access. */
export async function readThreads(github: GitHub, number: number, filter: (thread: ReviewThread) => boolean) {
  const threads = (await github.threads(number)).filter(filter);
  const byPeople = threads.flatMap(({ comments }) => comments).filter(({ byApp }) => !byApp);
  const authors = byPeople.map(({ author }) => author);
  return { threads, isWriter: await writersAmong(github, authors.reverse()) };
}

const commentName = (run: Run, cycle = followUpOf(run).cycle) => `follow-up-${run.trace_id}-${cycle}`;

async function answerThreads(
  log: Log,
  github: GitHub,
  run: Run,
  number: number,
  ending: FollowUpEnding,
): Promise<void> {
  const { asks, cycle } = followUpOf(run);
  const asked = new Set(asks.flatMap(({ thread }) => thread?.id ?? []));
  if (asked.size === 0) return;
  const { threads, isWriter } = await readThreads(github, number, ({ id }) => asked.has(id));
  for (const ask of asks) {
    const thread = threads.find(({ id }) => id === ask.thread?.id);
    if (thread === undefined || ask.thread === null) continue;
    const marker = ending.outcome === "failed" ? failureMarker(cycle, run.trace_id) : answerMarker(ask.thread.upto);
    if (hasMarker(thread, marker, isWriter)) continue;
    // A thread that refuses a reply, as a locked one does, must not stop the replies to the others.
    await github
      .replyInThread(thread.id, `${marker}\n${threadAnswer(run, ask, ending)}`)
      .catch(noteRefusal((reason) => log.warn(`The thread on ${thread.file} got no answer. ${reason}`)));
  }
}

/** Posts one reply in each thread, and one summary comment. Repeating it posts nothing new. */
export async function postOutcome(
  host: Pick<Host, "github" | "worker" | "log" | "secrets">,
  unredacted: Run,
  unredactedEnding: FollowUpEnding,
): Promise<void> {
  const { github } = host;
  const [run, ending] = [host.secrets.redactAll(unredacted), host.secrets.redactAll(unredactedEnding)];
  if (github === null || run.pull === null) return;
  const { requests, asks } = followUpOf(run);
  await answerThreads(host.log, github, run, run.pull.number, ending);
  // The problem that the sweeper saw may have gone by now. No person asked, so nobody needs to be told.
  if (ending.outcome === "unchanged" && asks.length === 0 && requests.every(({ by }) => by === null)) return;
  const markdown = followUpComment(run, ending, host.worker.url);
  await github.putComment({ issueNumber: run.pull.number, name: commentName(run), markdown });
}

/** Says so on the pull request, where the requester is watching. The outcome later replaces this comment. */
export async function sayWhyItWaits(host: Pick<Host, "github" | "log" | "secrets">, run: Run): Promise<void> {
  if (run.pull !== null) await commentOnGitHub(host, run.pull.number, commentName(run), waitingComment(run));
}

/** Reports that a follow-up was just cancelled from outside its job. It replaces any "waiting" comment. */
export async function sayCancelled(
  host: Pick<Host, "github" | "log" | "secrets">,
  run: Run,
  cycle: number,
): Promise<void> {
  const last = run.follow.history.at(-1);
  if (run.pull?.state === "open" && last?.outcome === "cancelled")
    await commentOnGitHub(host, run.pull.number, commentName(run, cycle), cancelledComment(last.detail));
}
