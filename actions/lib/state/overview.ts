import type { QueueEntry } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import {
  addCosts,
  dateBefore,
  DAYS_KEPT,
  emptyPeriod,
  newestFirst,
  NO_COST,
  OUTCOMES,
  type Cost,
  type Period,
  type RecentRun,
  type Tally,
} from "./tally.js";

const RECENT_SHOWN = 10;

/** The figures and unfinished runs of one state branch. `runs` may cover only some of `entries`. */
export interface BranchSummary {
  tally: Tally;
  entries: QueueEntry[];
  runs: Run[];
}

export interface Figures extends Period, Cost {
  /** The share that succeeded, of the runs that succeeded or failed. Null when there are none. */
  success_rate: number | null;
  /** The share that was merged, of the pull requests that were merged or closed. Null when there are none. */
  merge_rate: number | null;
}

export interface UnfinishedRuns {
  runs: Run[];
  /** Includes the runs that were not read, and so are missing from `runs`. */
  count: number;
}

/** What the dashboard and `harness status` show. */
export interface Overview {
  now: Date;
  waiting: UnfinishedRuns;
  active: UnfinishedRuns;
  recent: RecentRun[];
  lastDays: Figures;
  allTime: Figures;
  /** Oldest first, ending today. */
  days: (Figures & { date: string })[];
}

export const isWaiting = ({ status }: Pick<Run, "status">) => status === "waiting";

const share = (part: number, rest: number) => (part + rest === 0 ? null : part / (part + rest));

function figuresOf(periods: Period[]): Figures {
  const sum = emptyPeriod();
  for (const period of periods) {
    for (const outcome of OUTCOMES) sum[outcome] += period[outcome];
    for (const [role, cost] of Object.entries(period.by_role))
      sum.by_role[role] = addCosts(sum.by_role[role] ?? NO_COST, cost);
  }
  return {
    success_rate: share(sum.succeeded, sum.failed),
    merge_rate: share(sum.merged, sum.closed),
    ...Object.values(sum.by_role).reduce(addCosts, NO_COST),
    ...sum,
  };
}

export function overviewOf(branches: BranchSummary[], now: Date): Overview {
  const tallies = branches.map(({ tally }) => tally);
  const unfinished = (waits: boolean): UnfinishedRuns => ({
    runs: branches.flatMap(({ runs }) => runs.filter((run) => isWaiting(run) === waits)),
    count: branches.flatMap(({ entries }) => entries.filter((entry) => isWaiting(entry) === waits)).length,
  });
  const days = Array.from({ length: DAYS_KEPT }, (_, index) => {
    const date = dateBefore(now, DAYS_KEPT - 1 - index);
    return { date, ...figuresOf(tallies.flatMap((tally) => tally.days[date] ?? [])) };
  });
  const recent = tallies.flatMap((tally) => tally.recent).sort(newestFirst);
  return {
    now,
    waiting: unfinished(true),
    active: unfinished(false),
    recent: recent.slice(0, RECENT_SHOWN),
    lastDays: figuresOf(days),
    allTime: figuresOf(tallies.map((tally) => tally.all_time)),
    days,
  };
}
