import { isDeepStrictEqual } from "node:util";
import { keptUntil, trackRun } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import { traceFolder } from "../run/trace.js";
import { hasEnded } from "../run/transitions.js";
import { archivePath, runPath } from "./documents.js";
import type { StateDraft } from "./draft.js";

function archive(draft: StateDraft, run: Run): void {
  const id = run.issue_id;
  const month = (run.finished_at ?? run.started_at).slice(0, "yyyy-mm".length);
  draft.putDocument(archivePath(month, id), run);
  for (const path of [runPath(id), traceFolder(id), `earlier/${id}`, `reports/${id}.md`, `patches/${id}.patch`])
    draft.remove(path);
}

/** Every run, including the changes that this draft has already made, so that they are not undone. */
async function runsIn(draft: StateDraft): Promise<Run[]> {
  const runs = new Map((await draft.view.allRuns()).map((run) => [run.issue_id, run]));
  // The listing misses an active run whose file was deleted. Reading it by id restores it.
  for (const { issue_id: id } of draft.queue.runs) {
    const run = runs.has(id) ? null : await draft.view.readableRun(id);
    if (run) runs.set(id, run);
  }
  return [...new Map([...runs, ...draft.runs]).values()];
}

/**
 * Archives the runs that ended over 30 days ago, and whose pull request was also merged or closed that long ago.
 * Returns their ids. Since this reads every run, it also corrects `active.json` from them. Before `archive_due_at` it
 * does nothing.
 */
export async function archiveOldRuns(draft: StateDraft, now: Date): Promise<string[]> {
  const { queue } = draft;
  const due = queue.archive_due_at;
  if (due === null || (due !== undefined && Date.parse(due) > now.getTime())) return [];

  const archived: string[] = [];
  queue.archive_due_at = null;
  for (const run of await runsIn(draft)) {
    if (hasEnded(run.status) && keptUntil(run) < now.getTime()) {
      archive(draft, run);
      archived.push(run.issue_id);
    } else {
      trackRun(queue, run);
    }
  }
  queue.runs = queue.runs.filter((entry) => !archived.includes(entry.issue_id));
  queue.pulls = queue.pulls.filter((entry) => !archived.includes(entry.issue_id));
  if (queue.owed_updates) queue.owed_updates = queue.owed_updates.filter((id) => !archived.includes(id));
  if (!isDeepStrictEqual({ archive_due_at: null, ...(await draft.view.queue()) }, queue)) draft.putQueue();
  return archived;
}
