import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { hasExpired, newLease } from "../run/lease.js";
import type { Queue } from "../run/queue.js";
import type { Lease, Run } from "../run/schema.js";
import type { StateDraft } from "./draft.js";
import type { StateStore } from "./store.js";
import pLimit from "p-limit";

/** The run has passed to another owner, or was cancelled. Whoever sees this must change nothing more. */
export class LeaseLost extends Error {
  constructor(id: string) {
    super(`${id} was cancelled or has passed to another job, so this one stops.`);
  }
}

export type RunChange = (run: Run, draft: StateDraft) => Promise<void> | void;

/**
 * A job's hold on a run. All work is written through it, and every write is fenced: it first checks that the stored
 * lease is still this job's, and throws `LeaseLost` if not.
 */
export class Claim {
  private deferred: RunChange[] = [];
  /** The deferred changes that `run` already shows. */
  private shown: ((run: Run) => void)[] = [];
  private readonly oneAtATime = pLimit(1);
  private id: string | undefined;
  /** The lease as an earlier job left it. Null once this job has written. */
  private inherited: Lease | null = null;

  constructor(
    private readonly store: StateStore,
    /** The run and the queue as last written. */
    public run: Run,
    public queue: Queue,
  ) {
    this.id = run.lease?.claim;
  }

  /**
   * Takes over the lease of an earlier job without a push: the claim is stored with this job's first write. That write
   * requires the stored lease to equal `run.lease` exactly, and any other job's write changes the lease. So of all the
   * jobs that hold or inherit the lease, the first to write stops the rest.
   */
  static inherit(store: StateStore, run: Run, queue: Queue): Claim {
    const claim = new Claim(store, run, queue);
    claim.id = randomUUID();
    claim.inherited = run.lease;
    return claim;
  }

  get held(): boolean {
    return this.isOurs(this.run.lease);
  }

  get isWritten(): boolean {
    return this.inherited === null;
  }

  /** Throws `LeaseLost` unless the claim still holds. Call it before an effect outside the state, such as a comment. */
  async confirm(): Promise<void> {
    if (!this.isWritten) return this.writeClaimOnly();
    const run = await (await this.store.read()).run(this.run.issue_id);
    if (!run || !this.isOurs(run.lease)) throw new LeaseLost(this.run.issue_id);
    // `pause` is the only field that someone else may write while this job holds the lease.
    this.run.pause = run.pause;
  }

  /**
   * A cheaper `confirm` for use soon after a write: it does nothing if the claim is stored and its lease has not
   * expired.
   */
  async confirmIfLapsed(): Promise<void> {
    if (!this.isWritten || (this.run.lease && hasExpired(this.run.lease.expires_at, new Date()))) await this.confirm();
  }

  /** The change is saved by the next `save`, and so costs no push of its own. A crash before then loses it. */
  withNextSave(change: RunChange): void {
    this.deferred.push(change);
  }

  /** Like `withNextSave`, but `run` shows the change from now on. */
  changeNow(change: (run: Run) => void): void {
    change(this.run);
    this.shown.push(change);
    this.withNextSave(change);
  }

  /** Writes the deferred changes and `change`, and renews the lease. */
  save(subject: string, leaseMs: number, change?: RunChange): Promise<void> {
    return this.oneAtATime(async () => {
      const deferred = [...this.deferred];
      const shownBefore = this.shown.length;
      const written = await this.write(subject, async (run, lease, draft) => {
        run.lease = { ...lease, ...newLease(lease.owner, lease.claim, new Date(), leaseMs) };
        for (const earlier of deferred) await earlier(run, draft);
        await change?.(run, draft);
      });
      this.deferred = this.deferred.slice(deferred.length);
      // What was changed during the push is not in it, and must not vanish from `run` until the next.
      this.shown = this.shown.slice(shownBefore);
      for (const later of this.shown) later(written.run);
      this.run = written.run;
      this.queue = written.queue;
    });
  }

  private isOurs(lease: Lease | null): boolean {
    return lease !== null && (lease.claim === this.id || isDeepStrictEqual(lease, this.inherited));
  }

  /**
   * Stores an inherited claim without renewing the lease. The deferred changes are left out, because they may name
   * commits that only a save pushes.
   */
  private writeClaimOnly(): Promise<void> {
    return this.oneAtATime(async () => {
      const { run } = await this.write("claim", (run, lease) => void (run.lease = lease));
      Object.assign(this.run, { lease: run.lease, pause: run.pause });
    });
  }

  /** `change` is given the stored lease with this job's claim in it. */
  private async write(subject: string, change: (run: Run, lease: Lease, draft: StateDraft) => Promise<void> | void) {
    const { issue_id: runId } = this.run;
    const written = await this.store.writeOnLatest(`${runId}: ${subject}`, async (draft) => {
      const run = await draft.view.run(runId);
      if (!run?.lease || this.id === undefined || !this.isOurs(run.lease)) throw new LeaseLost(runId);
      await change(run, { ...run.lease, claim: this.id }, draft);
      draft.putRun(run);
      return { run, queue: draft.queue };
    });
    this.inherited = null;
    return written;
  }
}
