import { Failure, messageOf } from "../base/failure.js";
import type { QueueEntry } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { DamagedDocument, QUEUE_PATH, runPath, schemaOfRun } from "./documents.js";
import type { StateDraft } from "./draft.js";
import { isWaiting, overviewOf, type Overview } from "./overview.js";
import {
  countedSchema,
  Counter,
  emptyTally,
  keepLearnerCost,
  tallySchema,
  type CountedRun,
  type Tally,
} from "./tally.js";
import type { StateView } from "./view.js";

const TALLY_PATH = "tally.json";

const RUN_FILE = /^(?:runs|archive\/[^/]+)\/(.+)\.json$/s;

/** Counting restores nothing and stops at nothing: a damaged file is left to whoever needs that run. */
function countedIn(file: Buffer | string | null | undefined): CountedRun | null {
  try {
    return file ? countedSchema.parse(JSON.parse(file.toString().trimStart())) : null;
  } catch {
    return null;
  }
}

async function recount(view: StateView, now: Date): Promise<Tally> {
  const counter = new Counter(emptyTally(), now);
  const latest = new Map<string, CountedRun>();
  const everyRun = new Map<string, CountedRun>();
  // In this order, and the archive's months in theirs, the last record to be seen is the newest.
  for (const folder of ["earlier", "archive", "runs"]) {
    for (const [path, bytes] of await view.filesUnder(folder)) {
      const run = countedIn(bytes);
      if (run === null) continue;
      everyRun.set(`${run.trace_id} ${run.issue_id}`, run);
      if (RUN_FILE.exec(path)?.[1] === run.issue_id) latest.set(run.issue_id, run);
    }
  }
  for (const run of everyRun.values()) {
    if (latest.get(run.issue_id) === run) counter.change(null, run);
    else counter.spending(run, null);
  }
  return counter.tally;
}

/** The stored tally, or one counted from the runs when that is missing, damaged or out of step with them. */
export async function tallyIn(view: StateView, now: Date): Promise<Tally> {
  const stored = await view.document(TALLY_PATH, tallySchema).catch((error: unknown) => {
    if (error instanceof DamagedDocument) return null;
    throw error;
  });
  if (stored && (await view.isTallied())) return stored;
  const tally = await recount(view, now);
  if (stored) keepLearnerCost(stored, tally);
  return tally;
}

/** Puts the tally as the draft's other files leave it. Of the runs, it reads only those that the draft changes. */
async function putTally(draft: StateDraft, now: Date): Promise<Tally> {
  const { view, files } = draft;
  const counter = new Counter(await tallyIn(view, now), now);
  const changed = new Map<string, string | null>();
  for (const [path, text] of files) {
    const id = RUN_FILE.exec(path)?.[1];
    if (id !== undefined) changed.set(id, files.get(runPath(id)) ?? text ?? changed.get(id) ?? null);
  }
  for (const [id, text] of changed) {
    const current = await view.file(runPath(id));
    // The archive holds the latest run only of an issue that has none in `runs/`.
    if (current && !files.has(runPath(id))) continue;
    const archived = async () => view.archivedPath(id).then((path) => (path === null ? null : view.file(path)));
    counter.change(countedIn(current) ?? countedIn(await archived()), countedIn(text));
  }
  for (const { role, cost } of draft.spentOutsideRuns) counter.spend(role, cost);
  draft.putDocument(TALLY_PATH, counter.tally);
  return counter.tally;
}

const DASHBOARD_PATH = "README.md";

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
