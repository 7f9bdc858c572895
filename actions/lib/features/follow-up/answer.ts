import { Failure } from "../../base/failure.js";
import type { Log } from "../../report/log.js";
import { followUpOf, type Ending } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { ReviewThread } from "../../trackers/github/pull-reviews.js";
import { answerMarker, carries, failureMarker, type IsWriter } from "./asks.js";
import { cancelledComment, followUpComment, threadAnswer, waitingComment } from "./wording.js";

const MOST_AUTHORS_CHECKED = 50;

/** Asks about each person once. Whoever is past the limit is a stranger. */
export async function writersAmong(github: GitHub, logins: (string | null)[]): Promise<IsWriter> {
  const writers = new Set<string | null>();
  const people = [...new Set(logins)].filter((login) => login !== null);
  for (const login of people.slice(0, MOST_AUTHORS_CHECKED)) if (await github.canWrite(login)) writers.add(login);
  return (login) => writers.has(login);
}

/** The threads that `matters` picks, and who among their authors has write access. */
export async function readThreads(github: GitHub, number: number, matters: (thread: ReviewThread) => boolean) {
  const threads = (await github.threads(number)).filter(matters);
  const byPeople = threads.flatMap(({ comments }) => comments).filter(({ byApp }) => !byApp);
  const authors = byPeople.map(({ author }) => author);
  return { threads, isWriter: await writersAmong(github, authors.reverse()) };
}

const commentName = (run: Run, cycle = followUpOf(run).cycle) => `follow-up-${run.trace_id}-${cycle}`;

async function answerThreads(log: Log, github: GitHub, run: Run, number: number, ending: Ending): Promise<void> {
  const { asks, cycle } = followUpOf(run);
  const asked = new Set(asks.flatMap(({ thread }) => thread?.id ?? []));
  if (asked.size === 0) return;
  const { threads, isWriter } = await readThreads(github, number, ({ id }) => asked.has(id));
  for (const ask of asks) {
    const thread = threads.find(({ id }) => id === ask.thread?.id);
    if (thread === undefined || ask.thread === null) continue;
    const marker = ending.outcome === "failed" ? failureMarker(cycle, run.trace_id) : answerMarker(ask.thread.upto);
    if (carries(thread, marker, isWriter)) continue;
    await github.replyInThread(thread.id, `${marker}\n${threadAnswer(run, ask, ending)}`).catch((error: unknown) => {
      // An outage is retried with the stage. A thread that refuses, as a locked one does, must not silence the rest.
      if (!(error instanceof Failure) || error.code !== "setting") throw error;
      log.warn(`The thread on ${thread.file} got no answer. ${error.message}`);
    });
  }
}

/** One reply in each thread, and one comment on the whole. Done again, it adds nothing. */
export async function answer(
  host: Pick<Host, "github" | "worker" | "log" | "secrets">,
  stored: Run,
  told: Ending,
): Promise<void> {
  const { github } = host;
  const [run, ending] = [host.secrets.redactAll(stored), host.secrets.redactAll(told)];
  if (github === null || run.pull === null) return;
  const { requests, asks } = followUpOf(run);
  await answerThreads(host.log, github, run, run.pull.number, ending);
  // What the sweeper saw may be gone by now, and nobody waits to hear that.
  if (ending.outcome === "unchanged" && asks.length === 0 && requests.every(({ by }) => by === null)) return;
  const markdown = followUpComment(run, ending, host.worker.url);
  await github.putComment({ issueNumber: run.pull.number, name: commentName(run), markdown });
}

/** Whoever asked on the pull request is not watching the issue. The outcome later takes this comment's place. */
export async function sayWhyItWaits(host: Pick<Host, "github" | "log" | "secrets">, run: Run): Promise<void> {
  if (run.pull !== null) await commentOnGitHub(host, run.pull.number, commentName(run), waitingComment(run));
}

/** For a follow-up that has just been ended from outside. It takes the place of a comment that says that it waits. */
export async function sayCancelled(
  host: Pick<Host, "github" | "log" | "secrets">,
  run: Run,
  cycle: number,
): Promise<void> {
  const last = run.follow.history.at(-1);
  if (run.pull?.state === "open" && last?.outcome === "cancelled")
    await commentOnGitHub(host, run.pull.number, commentName(run, cycle), cancelledComment(last.detail));
}
