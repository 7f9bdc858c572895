// The hourly sweep is switched on only while there is something to watch. The daily one is never switched off.
import { Failure } from "../../base/failure.js";
import { DAY_MS } from "../../base/waits.js";
import { DAILY_WORKFLOW, externalOf, HOURLY_WORKFLOW } from "../../run/names.js";
import type { Queue, QueueEntry } from "../../run/queue.js";
import type { GitHubHost, Host } from "../../runtime/host.js";

const WEEK_MS = 7 * DAY_MS;

/**
 * A waiting run needs a person, and a pull request or a blocker can stay open for months, so the daily sweep is enough
 * for those after a while. But only a sweep hears an answer in an external tracker.
 */
function needsWatching(queue: Queue, now: Date): boolean {
  const { runs, cancelling, deferred = [], pulls, owed_updates = [], owed_splits = [], last_ended_at } = queue;
  const isRecent = (time?: string) => time !== undefined && now.getTime() - Date.parse(time) < WEEK_MS;
  const isWatched = ({ issue_id, status, started_at, blocked_by }: QueueEntry) =>
    blocked_by ? isRecent(started_at) : status !== "waiting" || (externalOf(issue_id) && isRecent(started_at));
  return (
    runs.some(isWatched) ||
    cancelling.length + deferred.length > 0 ||
    (pulls.length + owed_updates.length + owed_splits.length > 0 && isRecent(last_ended_at))
  );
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
export async function wakeHourlySweep(
  { github, log }: Pick<Host, "github" | "log">,
  queue: Queue,
  polls = false,
): Promise<void> {
  if (polls || needsWatching(queue, new Date())) await github?.switchWorkflow(HOURLY_WORKFLOW, "on").catch(warnOf(log));
}

/** The hourly sweep's last step. It stays on if it `polls` a tracker, or if no daily sweep is there to wake it. */
export async function restHourlySweep(
  host: Pick<GitHubHost, "github" | "store" | "log">,
  polls: boolean,
): Promise<void> {
  const { github, store, log } = host;
  const daily = await github.workflowState(DAILY_WORKFLOW);
  if (daily === "disabled_inactivity") await github.switchWorkflow(DAILY_WORKFLOW, "on");
  else if (daily !== "active") return log.info(`The hourly sweep stays on, since ${DAILY_WORKFLOW} is missing or off.`);
  if (polls || needsWatching(await (await store.lastSeen()).queue(), new Date())) return;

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
