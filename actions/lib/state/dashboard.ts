import { Failure, messageOf } from "../base/failure.js";
import { byPriority } from "../run/priority.js";
import type { QueueEntry } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { DamagedDocument, QUEUE_PATH, runPath, schemaOfRun } from "./documents.js";
import type { StateDraft } from "./draft.js";
import { isWaiting, overviewOf, type Overview } from "./overview.js";
import {
  countedSchema,
  emptyTally,
  keepLearnerCost,
  TallyCounter,
  tallySchema,
  type CountedRun,
  type Tally,
} from "./tally.js";
import type { StateView } from "./view.js";

const TALLY_PATH = "tally.json";
const DASHBOARD_PATH = "README.md";
const RUN_FILE = /^(?:runs|archive\/[^/]+)\/(.+)\.json$/s;
/** The dashboard lists this many waiting runs and this many active ones, which bounds what a write has to read. */
const MOST_LISTED = 15;

export type DrawDashboard = (overview: Overview) => string;

/** Null for a missing or damaged file. Damage is restored and reported only by code that needs the run itself. */
function parseCounted(file: Buffer | string | null | undefined): CountedRun | null {
  try {
    return file ? countedSchema.parse(JSON.parse(file.toString().trimStart())) : null;
  } catch {
    return null;
  }
}

async function recount(view: StateView, now: Date): Promise<Tally> {
  const counter = new TallyCounter(emptyTally(), now);
  const latest = new Map<string, CountedRun>();
  const everyRun = new Map<string, CountedRun>();
  // The folders, and the archive's months, are read oldest first, so the last record of a run is its newest.
  for (const folder of ["earlier", "archive", "runs"]) {
    for (const [path, bytes] of await view.filesUnder(folder)) {
      const run = parseCounted(bytes);
      if (run === null) continue;
      everyRun.set(`${run.trace_id} ${run.issue_id}`, run);
      if (RUN_FILE.exec(path)?.[1] === run.issue_id) latest.set(run.issue_id, run);
    }
  }
  for (const run of everyRun.values()) {
    if (latest.get(run.issue_id) === run) counter.change(null, run);
    else counter.countSpending(run, null);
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

/** Updates the tally for the runs that the draft changes. No other run is read. */
async function putTally(draft: StateDraft, now: Date): Promise<Tally> {
  const { view, files } = draft;
  const counter = new TallyCounter(await tallyIn(view, now), now);
  const changed = new Map<string, string | null>();
  for (const [path, text] of files) {
    const id = RUN_FILE.exec(path)?.[1];
    if (id !== undefined) changed.set(id, files.get(runPath(id)) ?? text ?? changed.get(id) ?? null);
  }
  for (const [id, text] of changed) {
    const current = await view.file(runPath(id));
    // A change to the archive does not count while the issue has a newer run in `runs/`.
    if (current && !files.has(runPath(id))) continue;
    const archived = async () => view.archivedPath(id).then((path) => (path === null ? null : view.file(path)));
    counter.change(parseCounted(current) ?? parseCounted(await archived()), parseCounted(text));
  }
  for (const { role, cost } of draft.spentOutsideRuns) counter.spend(role, cost);
  draft.putDocument(TALLY_PATH, counter.tally);
  return counter.tally;
}

function listedEntries(entries: QueueEntry[]): QueueEntry[] {
  const active = entries.filter((entry) => !isWaiting(entry));
  const rankOf = ({ status, blocked_by }: QueueEntry) => (blocked_by ? 2 : Number(status === "queued"));
  return [
    ...entries.filter(isWaiting).slice(-MOST_LISTED).reverse(),
    ...active.sort((a, b) => rankOf(a) - rankOf(b) || byPriority(a, b)).slice(0, MOST_LISTED),
  ];
}

async function listedRuns(draft: StateDraft): Promise<Run[]> {
  const runs: Run[] = [];
  const ids = listedEntries(draft.queue.runs).map(({ issue_id }) => issue_id);
  await draft.view.prefetch(ids.map(runPath).filter((path) => !draft.files.has(path)));
  for (const id of ids) {
    const run = await draft.document(runPath(id), schemaOfRun(id)).catch((error: unknown) => {
      if (error instanceof Failure) return null;
      throw error;
    });
    if (run) runs.push(run);
  }
  return runs;
}

/**
 * Adds the tally and the dashboard to a write that affects them. An error here only warns, and never fails the write.
 * Returns whether the write leaves the tally in step with the runs.
 */
export async function putDashboard(draft: StateDraft, draw: DrawDashboard, warn: (text: string) => void) {
  const affectsDashboard = (path: string) => /^(runs|archive)\//.test(path) || path === QUEUE_PATH;
  if (![...draft.files.keys()].some(affectsDashboard)) return draft.view.isTallied();
  const now = new Date();
  try {
    const tally = await putTally(draft, now);
    const summary = { tally, entries: draft.queue.runs, runs: await listedRuns(draft) };
    draft.putText(DASHBOARD_PATH, draw(overviewOf([summary], now)));
  } catch (error) {
    warn(`The dashboard was not updated; the runs are not affected. ${messageOf(error)}`);
  }
  return draft.files.has(TALLY_PATH);
}
