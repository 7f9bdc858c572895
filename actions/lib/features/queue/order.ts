// Labels and links change while a run waits, and no event says so. They are read again when a slot is free.
import { isDeepStrictEqual } from "node:util";
import { Failure, nullOn } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { canBeBlocked, holdBlocked } from "../../run/blocking.js";
import { externalOf, isLocal } from "../../run/names.js";
import { byPriority, priorityOfIssue } from "../../run/priority.js";
import { holdsSlot, isDue } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { enqueue } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { showWritten } from "../../runtime/progress.js";
import { trackerOf } from "../../runtime/trackers.js";
import type { Blocker, Issue } from "../../trackers/tracker.js";
import { exists, readBlockers, setBlockers } from "./blockers.js";

interface Standing {
  run: Run;
  priority: Run["priority"];
  /** Null when they were not read. */
  blockers: Blocker[] | null;
}

const waitsItsTurn = ({ status, error_code }: Run) =>
  status === "queued" || status === "retrying" || error_code === "cycle";

/** The runs' issues, by id. One listing for each tracker has most of them. Those that cannot be read are left out. */
async function issuesOf(host: Host, config: Config, runs: Run[]): Promise<Map<string, Issue>> {
  const issues = new Map<string, Issue>();
  for (const name of new Set(runs.map(({ issue_id }) => externalOf(issue_id)))) {
    const own = runs.filter(({ issue_id }) => externalOf(issue_id) === name);
    try {
      const tracker = await trackerOf(host, config, own[0]!.issue_id);
      const listed = own.length > 1 ? (await tracker.ready(config.tracker)).issues : [];
      for (const run of own) {
        const issue =
          listed.find(({ id, url }) => id === run.issue_id && url === run.issue_url) ??
          (await tracker.current(run, config.tracker).catch(nullOn("config")));
        if (issue) issues.set(run.issue_id, issue);
      }
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`Some queued runs keep the priority that they had. ${error.message}`);
    }
  }
  return issues;
}

/** Goes down the queue only as far as it takes to fill the free slots. */
async function readStandings(host: Host, config: Config): Promise<Standing[]> {
  const view = await host.store.lastSeen();
  const [{ runs: entries }, now] = [await view.queue(), new Date()];
  let free = config.server.max_concurrent - entries.filter((entry) => holdsSlot(entry, now)).length;
  const runs: Run[] = [];
  for (const entry of free > 0 ? entries : []) {
    const run = isDue(entry, now) || entry.blocked_by ? await view.readableRun(entry.issue_id) : null;
    if (run && waitsItsTurn(run) && !(isLocal(run) && host.github)) runs.push(run);
  }

  const issues = await issuesOf(host, config, runs.length > free ? runs : []);
  const standings = runs.map((run): Standing => {
    const issue = issues.get(run.issue_id);
    const priority = issue ? priorityOfIssue(issue, config.server.priority_labels) : run.priority;
    return { run, priority, blockers: null };
  });
  for (const standing of standings.sort(byPriority)) {
    const { run } = standing;
    if (free === 0) break;
    if (canBeBlocked(run)) standing.blockers = await readBlockers(host, config, run, issues.get(run.issue_id));
    if ((standing.blockers?.filter(exists) ?? run.blocked_by).length === 0) free -= 1;
  }
  return standings;
}

/** Brings the priorities and blockers of the waiting runs up to date, in at most one write. */
export async function refreshOrder(host: Host, config: Config): Promise<void> {
  const standings = (await readStandings(host, config)).filter(
    ({ run, priority, blockers }) => priority !== run.priority || run.blocked_by.length > 0 || blockers?.length,
  );
  if (standings.length === 0) return;
  const toShow = await host.store.write("Order the queue", async (draft) => {
    const now = new Date();
    const updated: { run: Run; error: string | null }[] = [];
    for (const { run: seen, priority, blockers } of standings) {
      const run = await draft.view.readableRun(seen.issue_id);
      // Whoever has written the run since then knows better.
      if (run === null || !isDeepStrictEqual(run, seen)) continue;
      updated.push({ run, error: run.error });
      run.priority = priority;
      await setBlockers(host.repo, run, blockers, now);
      if (seen.blocked_by.length > 0 && run.blocked_by.length === 0) enqueue(run, "slot", "It starts shortly.", now);
      if (!isDeepStrictEqual(run, seen)) draft.putRun(run);
    }
    // A cycle can be told only when every run's blockers are in the queue.
    for (const { run } of updated)
      if (run.blocked_by.length > 0 && holdBlocked(run, draft.queue, now)) draft.putRun(run);
    return updated.filter(({ run, error }) => run.error !== error);
  });
  for (const { run } of toShow) await showWritten(host, run);
}
