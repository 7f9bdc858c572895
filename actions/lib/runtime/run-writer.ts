import { Failure, messageOf, PushRefused } from "../base/failure.js";
import { queueLimits } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import { commitTree } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { commitText, oneLine } from "../report/escape.js";
import { heartbeatInterval } from "../run/lease.js";
import { alertsOf, warningsOf } from "../run/metrics.js";
import { workBranch } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { queueIfSlotLost } from "../run/slots.js";
import { pausedBy, setNotice } from "../run/transitions.js";
import { LeaseLost, type Claim, type RunChange } from "../state/claim.js";
import type { StateDraft } from "../state/draft.js";
import type { Sandbox } from "../workspace/sandbox/sandbox.js";
import type { Host } from "./host.js";
import { sendUpdates } from "./item-updates.js";
import { Meter } from "./meter.js";
import { showRun } from "./progress.js";

/** Calls `beat` once an interval, but only while the work shows progress: a stalled job lets its lease run out. */
class Heartbeat {
  private progressed = false;
  private commands = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(intervalMs: number, beat: () => void) {
    this.timer = setInterval(() => {
      if (this.progressed || this.commands > 0) beat();
      this.progressed = false;
    }, intervalMs).unref();
  }

  progress(): void {
    this.progressed = true;
  }

  /** A command has a time limit of its own, so while one runs the job is slow, not stalled. */
  watching(sandbox: Sandbox): Sandbox {
    return {
      confined: sandbox.confined,
      paths: (jail) => sandbox.paths(jail),
      run: (...args) => this.during(sandbox.run(...args)),
    };
  }

  during<Result>(command: Promise<Result>): Promise<Result> {
    this.commands += 1;
    return command.finally(() => {
      this.commands -= 1;
      this.progress();
    });
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 60_000;

/** Polls the stored run between saves, so that a pause or a cancel can stop a long round. */
function watchRun(
  host: Pick<Host, "github" | "store">,
  id: string,
  pollMs: number,
  onRead: (run: Run) => void,
): NodeJS.Timeout {
  // Local state is a ref on this disk. GitHub's costs a fetch.
  const intervalMs =
    host.github === null ? 2 * SHORTEST_POLL_MS : Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, pollMs));
  let isReading = false;
  async function read(): Promise<void> {
    isReading = true;
    // The job's next write meets the same fault, and reports it.
    const run = await host.store
      .read()
      .then((view) => view.run(id))
      .catch(() => null);
    isReading = false;
    if (run) onRead(run);
  }
  return setInterval(() => void (isReading || read()), intervalMs).unref();
}

/** Every commit that the run names and only its work branch keeps alive: the accepted work, then the drafts. */
export function keptCommits(run: Run): string[] {
  return [run.head_commit, ...run.tasks.map((task) => task.draft_commit)].filter((commit) => commit !== null);
}

/** Moves the work branch in the same push as the state that names its commits. Returns its new tip, if it moves. */
async function keepWork(git: Git, draft: StateDraft, run: Run, before: string[]): Promise<string | null> {
  const kept = keptCommits(run);
  const last = kept.at(-1);
  if (last === undefined || run.status === "succeeded" || kept.join() === before.join()) return null;
  const message = "Keep unfinished tasks beside the accepted work";
  const to = kept.length === 1 ? last : await commitTree(git, `${last}^{tree}`, kept, message, new Date());
  draft.moveBranch({ branch: workBranch(run.issue_id), to });
  return to;
}

/** Asks a save to write the memory's snapshot too. */
export interface SnapshotRequest {
  reason: "stop" | "context";
  /** Notes from a conversation that are not stored anywhere else. */
  notes?: string[];
}

/** The run's memory, which is written inside the run's own saves. */
export interface SavedMemory {
  restore(): Promise<void>;
  /** Adds the memory's files to a save. Returns what is left to do once the save has landed. */
  write(run: Run, draft: StateDraft, snapshot?: SnapshotRequest): Promise<() => Promise<void>>;
}

/**
 * The one way in which a job changes its run. It keeps the lease alive, counts the budget and updates the progress comment.
 * `save` and `release` push at once. `withNextSave`, `set` and `notice` wait for the next push.
 */
export class RunWriter {
  readonly meter: Meter;
  readonly heartbeat: Heartbeat;
  /** Aborts when the work must stop: at a signal, a pause, a lost lease or `abort`. */
  readonly signal: AbortSignal;
  /** The changes that were not saved because their work was refused. They can be made again if the cause is removed. */
  readonly refusedChanges: RunChange[] = [];
  private readonly controller = new AbortController();
  private readonly pauseWatch: NodeJS.Timeout;
  private readonly warned: Set<string>;
  /** The alerts that the progress comment has. */
  private shownAlerts: string[];
  private commentId: number | null;
  private showing: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    readonly claim: Claim,
    private readonly config: Config,
    private readonly memory: SavedMemory,
  ) {
    this.meter = new Meter(claim, config.budget);
    this.signal = AbortSignal.any([host.signal, this.controller.signal]);
    this.heartbeat = new Heartbeat(
      heartbeatInterval(config.server.stall_timeout_ms),
      () => void this.trySave("heartbeat"),
    );
    // An inherited claim is not saved yet, so have the first heartbeat save it.
    if (!claim.isWritten) this.heartbeat.progress();
    this.commentId = claim.run.comment_id;
    this.warned = new Set(warningsOf(claim.run.metrics));
    this.shownAlerts = alertsOf(claim.run);
    this.pauseWatch = watchRun(host, claim.run.issue_id, config.server.poll_interval_ms, (run) => {
      // No lease and no last owner means that someone revoked this job's lease, as a cancel does.
      if (run.lease === null && run.last_owner === null) this.abort(new LeaseLost(run.issue_id));
      this.stopIfPaused(run);
    });
    this.stopIfPaused(claim.run);
  }

  /** The run as last saved. */
  get run(): Run {
    return this.claim.run;
  }

  /** One push, fenced by the lease. It also carries the usage, the memory and the commits that the run now names. */
  async save(subject: string, change?: RunChange, snapshot?: SnapshotRequest): Promise<void> {
    await this.memory.restore();
    let finishMemory: (() => Promise<void>) | undefined;
    let lostSlot = false;
    let pushed: string | null = null;
    const write: RunChange = async (run, draft) => {
      const before = keptCommits(this.run);
      this.meter.carryTo(run, draft.queue);
      run.comment_id = this.commentId;
      await change?.(run, draft);
      lostSlot = queueIfSlotLost(run, draft.queue, queueLimits(this.config), new Date());
      finishMemory = await this.memory.write(run, draft, snapshot);
      pushed = await keepWork(this.host.repo.git, draft, run, before);
    };
    await this.claim
      .save(commitText(oneLine(subject)), this.config.server.stall_timeout_ms, write)
      .catch((error: unknown) => {
        if (!(error instanceof Failure) || error.code !== "setting" || pushed === null) throw error;
        if (change) this.refusedChanges.push(change);
        throw new PushRefused(error, pushed);
      });
    this.pauseWatch.refresh();
    this.stopIfPaused(this.run);
    await finishMemory?.();
    await sendUpdates(this.host, this.run, this.config);
    for (const warning of warningsOf(this.run.metrics)) this.warnOnce(warning);
    if (lostSlot || alertsOf(this.run).some((alert) => !this.shownAlerts.includes(alert))) await this.show();
    if (lostSlot) throw new LeaseLost(this.run.issue_id);
  }

  /** A background save. It never rejects: a lost lease aborts the job, and any other error is logged. */
  async trySave(subject: string, snapshot?: SnapshotRequest): Promise<void> {
    try {
      await this.save(subject, undefined, snapshot);
    } catch (error) {
      if (error instanceof LeaseLost || error instanceof PushRefused) this.abort(error);
      else this.host.log.warn(`Could not renew the lease on ${this.run.issue_id}: ${messageOf(error)}`);
    }
  }

  /**
   * The last save, which gives up the lease. The comment is updated first. After a crash between the two, the run is
   * resumed and both are put right; in the other order the run would have ended, and its comment would stay wrong.
   */
  async release(subject: string, transition: (run: Run) => void, alongside?: RunChange): Promise<void> {
    await this.claim.confirm();
    const preview = { ...structuredClone(this.run), usage: this.meter.usage };
    transition(preview);
    await this.show(preview);
    await this.save(subject, (run, draft) => {
      transition(run);
      return alongside?.(run, draft);
    });
    // A pause, or its undoing, can land between the comment and the save.
    if (this.run.status !== preview.status) await this.show();
  }

  /** `run` does not show the change until the next save. */
  withNextSave(change: RunChange): void {
    this.claim.withNextSave(change);
  }

  /** Shows in `run` at once, and is stored with the next save. */
  set(fields: Partial<Pick<Run, "profile" | "linked_logs" | "linked_pages" | "earlier" | "edit_hash">>): void {
    this.claim.changeNow((run) => void Object.assign(run, fields));
  }

  /** Adds a notice for the log and the pull request, or removes one that no longer holds. The next save stores it. */
  notice(text: string, holds = true): void {
    if (holds) this.warnOnce(text);
    this.claim.changeNow((run) => setNotice(run, text, holds));
  }

  /** Writes a line about the run in the log. */
  say(text: string): void {
    this.host.log.info(`${this.run.issue_id}: ${text}`);
    this.host.log.progress(this.run);
  }

  /** Updates the progress comment. No lease can fence a comment, so call this right after a save or `claim.confirm`. */
  async show(run: Run = this.run): Promise<void> {
    this.shownAlerts = alertsOf(run);
    await this.claim.confirmIfLapsed();
    this.showing = this.showing.then(async () => {
      this.commentId = await showRun(this.host, { ...run, comment_id: this.commentId });
    });
    return this.showing;
  }

  /** Stops everything that the job has under way. The first reason wins. */
  abort(reason: unknown): void {
    this.controller.abort(reason);
  }

  close(): void {
    this.heartbeat.stop();
    clearInterval(this.pauseWatch);
  }

  private warnOnce(text: string): void {
    if (!this.warned.has(text)) this.host.log.warn(`${this.run.issue_id}: ${text}`);
    this.warned.add(text);
  }

  private stopIfPaused({ pause }: Run): void {
    if (pause) this.abort(pausedBy(pause.by));
  }
}
