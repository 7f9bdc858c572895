import type { IsWriter } from "../../run/follow-asks.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { ReviewThread } from "../../trackers/github/pull-reviews.js";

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
