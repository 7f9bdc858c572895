import { Failure, messageOf } from "../base/failure.js";
import { isWaiting, overviewOf, type Overview } from "../run/overview.js";
import type { QueueEntry } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { QUEUE_PATH, runPath, schemaOfRun } from "./documents.js";
import type { StateDraft } from "./draft.js";
import { putTally, TALLY_PATH } from "./tally.js";

export const DASHBOARD_PATH = "README.md";

/** Of the waiting runs, and of the active ones. It bounds what a write reads. */
const MOST_LISTED = 15;

export type DrawDashboard = (overview: Overview) => string;

function listed(entries: QueueEntry[]): QueueEntry[] {
  const moving = entries.filter((entry) => !isWaiting(entry));
  const isQueued = ({ status }: QueueEntry) => Number(status === "queued");
  return [
    ...entries.filter(isWaiting).slice(-MOST_LISTED).reverse(),
    ...moving.sort((a, b) => isQueued(a) - isQueued(b)).slice(0, MOST_LISTED),
  ];
}

async function listedRuns(draft: StateDraft): Promise<Run[]> {
  const runs: Run[] = [];
  for (const { issue_id: id } of listed(draft.queue.runs)) {
    const run = await draft.document(runPath(id), schemaOfRun(id)).catch((error: unknown) => {
      if (error instanceof Failure) return null;
      throw error;
    });
    if (run) runs.push(run);
  }
  return runs;
}

/**
 * Adds the tally and the dashboard to a write that concerns them, and never fails it. Returns whether the write leaves
 * the tally in step with the runs.
 */
export async function putDashboard(draft: StateDraft, draw: DrawDashboard, warn: (text: string) => void) {
  const isConcerned = (path: string) => /^(runs|archive)\//.test(path) || path === QUEUE_PATH;
  if (![...draft.files.keys()].some(isConcerned)) return draft.view.isTallied();
  const now = new Date();
  try {
    const tally = await putTally(draft, now);
    const standings = { tally, entries: draft.queue.runs, runs: await listedRuns(draft) };
    draft.putText(DASHBOARD_PATH, draw(overviewOf([standings], now)));
  } catch (error) {
    warn(`The dashboard was not updated; the runs are not affected. ${messageOf(error)}`);
  }
  return draft.files.has(TALLY_PATH);
}
