// The hourly sweep is switched on only while there is something to watch. The daily one is never switched off.
import { Failure } from "../../base/failure.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../../run/names.js";
import type { Queue } from "../../run/queue.js";
import type { GitHubHost, Host } from "../../runtime/host.js";

const DAY_MS = 24 * 3_600_000;
const WEEK_MS = 7 * DAY_MS;

/** A waiting run needs a person, and a pull request can stay open for months, so the daily sweep is enough for those. */
function needsWatching({ runs, cancelling, pulls, last_ended_at }: Queue, now: Date): boolean {
  const isRecent = last_ended_at !== undefined && now.getTime() - Date.parse(last_ended_at) < WEEK_MS;
  return runs.some(({ status }) => status !== "waiting") || cancelling.length > 0 || (pulls.length > 0 && isRecent);
}

/**
 * Lessons are due weekly, twice after the last run ended, so that a learner that crashed gets a second try. Half a day
 * is taken off, since a schedule fires late by varying amounts.
 */
function areLessonsDue({ last_ended_at, lessons_started_at }: Queue, now: Date): boolean {
  if (last_ended_at === undefined || lessons_started_at === undefined) return last_ended_at !== undefined;
  const started = Date.parse(lessons_started_at);
  return now.getTime() - started > WEEK_MS - DAY_MS / 2 && started - Date.parse(last_ended_at) < WEEK_MS;
}

/** Records that the lessons start, if they are due. */
export async function claimLessons({ store }: Pick<Host, "store">): Promise<boolean> {
  if (!areLessonsDue(await (await store.lastSeen()).queue(), new Date())) return false;
  return store.write("Start the lessons", (draft) => {
    const now = new Date();
    if (!areLessonsDue(draft.queue, now)) return false;
    draft.queue.lessons_started_at = now.toISOString();
    draft.putQueue();
    return true;
  });
}

function warnOf(log: Host["log"]) {
  return (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    log.warn(error.message);
  };
}

/** Call this after the write that `queue` comes from: `restHourlySweep` relies on that order. */
export async function wakeHourlySweep({ github, log }: Pick<Host, "github" | "log">, queue: Queue): Promise<void> {
  if (needsWatching(queue, new Date())) await github?.switchWorkflow(HOURLY_WORKFLOW, "on").catch(warnOf(log));
}

/** The hourly sweep's last step. It stays on unless the daily sweep is there to wake it. */
export async function restHourlySweep(host: Pick<GitHubHost, "github" | "store" | "log">): Promise<void> {
  const { github, store, log } = host;
  const daily = await github.workflowState(DAILY_WORKFLOW);
  if (daily === "disabled_inactivity") await github.switchWorkflow(DAILY_WORKFLOW, "on");
  else if (daily !== "active") return log.info(`The hourly sweep stays on, since ${DAILY_WORKFLOW} is missing or off.`);
  if (needsWatching(await (await store.lastSeen()).queue(), new Date())) return;

  log.info("There is nothing to watch, so the hourly sweep switches itself off.");
  await github.switchWorkflow(HOURLY_WORKFLOW, "off").catch(warnOf(log));
  // A run that was admitted since the last read may have switched the sweep on just before this switched it off.
  try {
    await wakeHourlySweep(host, await (await store.read()).queue());
  } catch (error) {
    await github.switchWorkflow(HOURLY_WORKFLOW, "on");
    throw error;
  }
}
