import { z } from "zod";
import { DAY_MS } from "../base/waits.js";
import { alertsOf } from "../run/metrics.js";
import { runSchema, SCHEMA_VERSION } from "../run/schema.js";
import { hasEnded } from "../run/transitions.js";

export const DAYS_KEPT = 30;
/** More runs are kept than are shown, because a run that is reopened leaves the list. */
const RECENT_KEPT = 20;
const ALERTS_KEPT = 3;
const LONGEST_TITLE = 256;

/** The one role that spends outside any run. */
export const LEARNER = "learner";
export const OUTCOMES = ["succeeded", "failed", "cancelled", "merged", "closed", "open"] as const;

const amount = z.number().default(0);
const costSchema = z.object({ calls: amount, cost_usd: amount, unpriced_tokens: amount });

const periodSchema = z.object({
  succeeded: amount,
  failed: amount,
  cancelled: amount,
  /** These three count pull requests, not runs. */
  merged: amount,
  closed: amount,
  open: amount,
  by_role: z.record(z.string(), costSchema).default(() => ({})),
});

const recentSchema = runSchema
  .pick({
    issue_id: true,
    issue_url: true,
    title: true,
    status: true,
    error_code: true,
    started_at: true,
    finished_at: true,
    pr_url: true,
    pull: true,
    report_url: true,
  })
  .strip()
  .extend({
    usage: costSchema,
    follow_up_fault: z.enum(["failed", "rejected"]).optional(),
    alerts: z.array(z.string()).optional(),
  });

/** The fields of a run that the tally needs. */
export const countedSchema = recentSchema.extend({
  trace_id: z.string(),
  metrics: runSchema.shape.metrics,
  alerts: runSchema.shape.alerts,
  follow: z.object({ history: z.array(z.object({ outcome: z.string() })) }).optional(),
  status_changed_at: runSchema.shape.status_changed_at,
  usage: costSchema.extend({ by_role: periodSchema.shape.by_role }),
});

/** `tally.json`: what the dashboard knows of the past. Its size does not depend on how many runs there have been. */
export const tallySchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  all_time: periodSchema,
  /** By UTC date. */
  days: z.record(z.iso.date(), periodSchema),
  /** The runs that ended last, newest first. */
  recent: z.array(recentSchema),
});

export type Tally = z.infer<typeof tallySchema>;
export type Period = z.infer<typeof periodSchema>;
export type Cost = z.infer<typeof costSchema>;
export type RecentRun = z.infer<typeof recentSchema>;
export type CountedRun = z.infer<typeof countedSchema>;

export const NO_COST: Cost = costSchema.parse({});
export const emptyPeriod = (): Period => periodSchema.parse({});

export function emptyTally(): Tally {
  return { schema_version: SCHEMA_VERSION, all_time: emptyPeriod(), days: {}, recent: [] };
}

export function dateBefore(now: Date, days: number): string {
  return new Date(now.getTime() - days * DAY_MS).toISOString().slice(0, 10);
}

export function addCosts(a: Cost, b: Cost): Cost {
  return {
    calls: a.calls + b.calls,
    cost_usd: Number((a.cost_usd + b.cost_usd).toFixed(8)),
    unpriced_tokens: a.unpriced_tokens + b.unpriced_tokens,
  };
}

export const endOf = (run: RecentRun) => run.finished_at ?? run.started_at;
export const newestFirst = (a: RecentRun, b: RecentRun) => Date.parse(endOf(b)) - Date.parse(endOf(a));
const lastChangedAt = (run: CountedRun) => run.finished_at ?? run.status_changed_at ?? run.started_at;

/** Updates a tally in place, and drops the days that are too old at `now`. */
export class TallyCounter {
  private readonly firstDate: string;

  constructor(
    readonly tally: Tally,
    private readonly now: Date,
  ) {
    this.firstDate = dateBefore(now, DAYS_KEPT - 1);
    for (const date of Object.keys(tally.days)) if (date < this.firstDate) delete tally.days[date];
  }

  /**
   * Replaces a run's counts. An issue counts once, by its latest run, so the outcomes of `before` are subtracted. Its
   * costs are not.
   */
  change(before: CountedRun | null, after: CountedRun | null): void {
    if (before) this.countOutcomes(before, -1);
    this.tally.recent = this.tally.recent.filter(({ issue_id }) => issue_id !== before?.issue_id);
    if (after === null) return;
    this.countOutcomes(after, 1);
    this.countSpending(after, before?.trace_id === after.trace_id ? before : null);
    if (!hasEnded(after.status)) return;
    const row = recentSchema.parse({ ...after, title: after.title.slice(0, LONGEST_TITLE).replace(/\p{Cs}$/u, "") });
    const alerts = alertsOf(after).slice(0, ALERTS_KEPT);
    if (alerts.length > 0) row.alerts = alerts;
    else delete row.alerts;
    const outcome = after.follow?.history.at(-1)?.outcome;
    if (outcome === "failed" || outcome === "rejected") row.follow_up_fault = outcome;
    this.tally.recent = [row, ...this.tally.recent].sort(newestFirst).slice(0, RECENT_KEPT);
  }

  /** Adds what a run has spent since `before`. With no `before`, the whole cost is dated at the run's last change. */
  countSpending(run: CountedRun, before: CountedRun | null): void {
    for (const [role, total] of Object.entries(run.usage.by_role)) {
      const earlier = before?.usage.by_role[role] ?? NO_COST;
      const since = (key: keyof Cost) => Math.max(0, total[key] - earlier[key]);
      const cost = { calls: since("calls"), cost_usd: since("cost_usd"), unpriced_tokens: since("unpriced_tokens") };
      if (Object.values(cost).some(Boolean)) this.spend(role, cost, before ? undefined : lastChangedAt(run));
    }
  }

  spend(role: string, cost: Cost, at = this.now.toISOString()): void {
    for (const { by_role } of this.periodsAt(at)) by_role[role] = addCosts(by_role[role] ?? NO_COST, cost);
  }

  private countOutcomes(run: CountedRun, sign: 1 | -1): void {
    const { status, pull } = run;
    const ending = OUTCOMES.find((outcome) => outcome === status);
    if (ending) for (const period of this.periodsAt(endOf(run))) period[ending] += sign;
    if (pull) for (const period of this.periodsAt(pull.closed_at ?? lastChangedAt(run))) period[pull.state] += sign;
  }

  private periodsAt(time: string): Period[] {
    const date = time.slice(0, 10);
    return [this.tally.all_time, ...(date < this.firstDate ? [] : [(this.tally.days[date] ??= emptyPeriod())])];
  }
}

/** Copies the learner's costs into a recounted tally. No run records them, so a recount would lose them. */
export function keepLearnerCost(from: Tally, to: Tally): void {
  const copy = ({ by_role: { [LEARNER]: cost } }: Period, target: () => Period) => {
    if (cost) target().by_role[LEARNER] = cost;
  };
  copy(from.all_time, () => to.all_time);
  for (const [date, day] of Object.entries(from.days)) copy(day, () => (to.days[date] ??= emptyPeriod()));
}
