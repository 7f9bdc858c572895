import pLimit from "p-limit";
import { hasExpired, newLease } from "../run/lease.js";
import type { Queue } from "../run/queue.js";
import type { Run } from "../run/schema.js";
import type { StateDraft } from "./draft.js";
import type { StateStore } from "./store.js";

/** The run has passed to another owner, or was cancelled. Whoever sees this must change nothing more. */
export class LeaseLost extends Error {
  constructor(id: string) {
    super(`${id} was cancelled or has passed to another job, so this one stops.`);
  }
}

export type RunChange = (run: Run, draft: StateDraft) => Promise<void> | void;

/** A job's hold on a run: the only way that work is written, and every write is fenced by the lease. */
export class Claim {
  private deferred: RunChange[] = [];
  private readonly oneAtATime = pLimit(1);
  private readonly id: string | undefined;

  constructor(
    private readonly store: StateStore,
    /** The run and the queue as last written. */
    public run: Run,
    public queue: Queue,
  ) {
    this.id = run.lease?.claim;
  }

  get held(): boolean {
    return this.id !== undefined && this.run.lease?.claim === this.id;
  }

  /** Comes before an effect that no lease can fence. */
  async confirm(): Promise<void> {
    const run = await (await this.store.read()).run(this.run.issue_id);
    if (!run?.lease || run.lease.claim !== this.id) throw new LeaseLost(this.run.issue_id);
    // The one field that another writes while the lease holds.
    this.run.pause = run.pause;
  }

  /** Stands in for `confirm` soon after a write: it reads state only when the job has slept through its lease. */
  async confirmIfLapsed(): Promise<void> {
    if (this.run.lease && hasExpired(this.run.lease.expires_at, new Date())) await this.confirm();
  }

  /** Has a change travel with the next write, whatever that is for, instead of costing a push of its own. */
  defer(change: RunChange): void {
    this.deferred.push(change);
  }

  /** Writes the deferred changes and `change`, and renews the lease. */
  save(subject: string, leaseMs: number, change?: RunChange): Promise<void> {
    const { issue_id: runId } = this.run;
    return this.oneAtATime(async () => {
      const deferred = [...this.deferred];
      const written = await this.store.writeOnLatest(`${runId}: ${subject}`, async (draft) => {
        const run = await draft.view.run(runId);
        if (!run?.lease || run.lease.claim !== this.id) throw new LeaseLost(runId);
        run.lease = { ...run.lease, ...newLease(run.lease.owner, run.lease.claim, new Date(), leaseMs) };
        for (const earlier of deferred) await earlier(run, draft);
        await change?.(run, draft);
        draft.putRun(run);
        return { run, queue: draft.queue };
      });
      this.deferred = this.deferred.slice(deferred.length);
      this.run = written.run;
      this.queue = written.queue;
    });
  }
}
