import { rm } from "node:fs/promises";
import { Failure, messageOf, PushRefused } from "../base/failure.js";
import { queueLimits } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import type { CiRun } from "../evidence/ci-table.js";
import { JobMemory, type Aftermath, type Flush } from "../features/memory/job-memory.js";
import { commitTree } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { commitText, oneLine } from "../report/escape.js";
import { commandsOfPlan, type Commands } from "../run/check-commands.js";
import { heartbeatInterval } from "../run/lease.js";
import { warningsOf } from "../run/metrics.js";
import { workBranch } from "../run/names.js";
import type { CheckResult, Run } from "../run/schema.js";
import { giveWay } from "../run/slots.js";
import { addNotice, pausedBy } from "../run/transitions.js";
import { LeaseLost, type Claim, type RunChange } from "../state/claim.js";
import type { StateDraft } from "../state/draft.js";
import type { Sandbox } from "../workspace/sandbox/sandbox.js";
import { Workspaces } from "../workspace/workspaces.js";
import type { Host } from "./host.js";
import { Meter } from "./meter.js";
import { preparedSandbox } from "./prepare.js";
import { showRun } from "./progress.js";
import { addNamedSecrets, requireSetupSecrets } from "./secret-variables.js";

/** Calls `beat` once an interval, but only while the work shows progress: a stalled job lets its lease run out. */
export class Heartbeat {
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

const SHORTEST_MS = 1000;
const LONGEST_MS = 60_000;

/** Shows `look` the stored run whenever the job has not seen it for a while, so that a long round can be paused. */
export function watchRun(host: Host, id: string, pollMs: number, look: (run: Run) => void): NodeJS.Timeout {
  // Local state is a ref on this disk. GitHub's costs a fetch.
  const intervalMs = host.github === null ? 2 * SHORTEST_MS : Math.min(LONGEST_MS, Math.max(SHORTEST_MS, pollMs));
  let isReading = false;
  async function read(): Promise<void> {
    isReading = true;
    // The job's next write meets the same fault, and reports it.
    const run = await host.store
      .read()
      .then((view) => view.run(id))
      .catch(() => null);
    isReading = false;
    if (run) look(run);
  }
  return setInterval(() => void (isReading || read()), intervalMs).unref();
}

/** Every commit that the run names and only its work branch keeps alive: the accepted work, then the drafts. */
export function keptCommits(run: Run): string[] {
  return [run.head_commit, ...run.tasks.map((task) => task.draft_commit)].filter((commit) => commit !== null);
}

export async function fetchWork(host: Host, run: Run): Promise<void> {
  await host.branches.need(run.base_commit);
  for (const commit of keptCommits(run)) await host.branches.need(commit, run.base_commit);
}

/** Moves the work branch in the same push as the state that names its commits. Returns its new tip, if it moves. */
export async function keepWork(git: Git, draft: StateDraft, run: Run, before: string[]): Promise<string | null> {
  const kept = keptCommits(run);
  const last = kept.at(-1);
  if (last === undefined || run.status === "succeeded" || kept.join() === before.join()) return null;
  const message = "Keep unfinished tasks beside the accepted work";
  const to = kept.length === 1 ? last : await commitTree(git, `${last}^{tree}`, kept, message, new Date());
  draft.moveBranch({ branch: workBranch(run.issue_id), to });
  return to;
}

/** One process's work on one run, from its claim until it lets go. This is what a stage is given. */
export class Job {
  readonly meter: Meter;
  readonly heartbeat: Heartbeat;
  readonly memory = new JobMemory(this);
  readonly signal: AbortSignal;
  /** What this job's checks have shown: their results, and the files that the commands left behind. */
  readonly checked = {
    results: [] as CheckResult[],
    /** Failures from before the executor's latest round. */
    stale: new Set<CheckResult>(),
    /** By tree. */
    ci: new Map<string, { result: CheckResult; run: CiRun }>(),
    leftovers: new Set<string>(),
  };
  /** What trees are set up for: the plan's commands or, while there is no plan, those that are being tried. */
  commands: Commands | null;
  tracesStarted: number;
  private readonly warned: Set<string>;
  private readonly controller = new AbortController();
  private readonly opened = new Map<string, Promise<{ workspaces: Workspaces; root: string }>>();
  private readonly made = new Map<string, Promise<unknown>>();
  private readonly closers: (() => Promise<void>)[] = [];
  private readonly pauseWatch: NodeJS.Timeout;
  private commentId: number | null;
  private showing: Promise<void> = Promise.resolve();

  constructor(
    readonly host: Host,
    readonly claim: Claim,
    readonly config: Config,
  ) {
    addNamedSecrets(host, config);
    this.meter = new Meter(claim, config.budget);
    this.signal = AbortSignal.any([host.signal, this.controller.signal]);
    this.heartbeat = new Heartbeat(heartbeatInterval(config.server.stall_timeout_ms), () => void this.beat());
    // A claim counts as progress, so the first heartbeat writes one that nothing else has.
    if (!claim.isWritten) this.heartbeat.progress();
    this.commands = commandsOfPlan(claim.run.plan);
    this.commentId = claim.run.comment_id;
    this.tracesStarted = claim.run.trace_count;
    this.warned = new Set(warningsOf(claim.run.metrics));
    this.pauseWatch = watchRun(host, claim.run.issue_id, config.server.poll_interval_ms, (run) => {
      // Only a revocation leaves a run with no last owner.
      if (run.lease === null && run.last_owner === null) this.abort(new LeaseLost(run.issue_id));
      this.heedPause(run);
    });
    this.heedPause(claim.run);
  }

  get run(): Run {
    return this.claim.run;
  }

  say(text: string): void {
    this.host.log.info(`${this.run.issue_id}: ${text}`);
    this.host.log.progress(this.run);
  }

  /** For what is pinned, and so the same throughout a job. */
  once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (!this.made.has(name)) this.made.set(name, make());
    return this.made.get(name) as Promise<T>;
  }

  onClose(closer: () => Promise<void>): void {
    this.closers.push(closer);
  }

  /** Stops everything that the job has under way. The first reason wins. */
  abort(reason: unknown): void {
    this.controller.abort(reason);
  }

  /** One fenced write, which also carries the usage, the run's memory and the commits that the run now names. */
  async save(subject: string, change?: RunChange, flush?: Flush): Promise<void> {
    await this.memory.restore();
    let aftermath: Aftermath = { sends: false };
    let gaveWay = false;
    let pushed: string | null = null;
    const write: RunChange = async (run, draft) => {
      const before = keptCommits(this.run);
      this.meter.carryTo(run, draft.queue);
      run.comment_id = this.commentId;
      await change?.(run, draft);
      gaveWay = giveWay(run, draft.queue, queueLimits(this.config), new Date());
      aftermath = await this.memory.write(run, draft, flush);
      pushed = await keepWork(this.host.git, draft, run, before);
    };
    await this.claim
      .save(commitText(oneLine(subject)), this.config.server.stall_timeout_ms, write)
      .catch((error: unknown) => {
        const isRefusal = error instanceof Failure && error.code === "setting";
        throw isRefusal && pushed !== null ? new PushRefused(error.message, pushed) : error;
      });
    this.pauseWatch.refresh();
    this.heedPause(this.run);
    await this.memory.settle(aftermath);
    for (const warning of warningsOf(this.run.metrics)) {
      if (!this.warned.has(warning)) this.host.log.warn(`${this.run.issue_id}: ${warning}`);
      this.warned.add(warning);
    }
    if (!gaveWay) return;
    await this.show();
    throw new LeaseLost(this.run.issue_id);
  }

  /** Call it right after a write or `claim.confirm`, since a comment cannot be fenced. */
  async show(run: Run = this.run): Promise<void> {
    await this.claim.confirmIfLapsed();
    this.showing = this.showing.then(async () => {
      this.commentId = await showRun(this.host, { ...run, comment_id: this.commentId });
    });
    return this.showing;
  }

  /**
   * The write that lets the run go. The comment comes first: after a crash between the two the run is taken up again
   * and both converge, while nothing would ever return to the comment of a run that has ended.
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
    // A pause, or its undoing, can land between the comment and the write.
    if (this.run.status !== preview.status) await this.show();
  }

  async workspaces(baseCommit = this.run.base_commit): Promise<Workspaces> {
    const opening = this.opened.get(baseCommit) ?? this.openWorkspaces(baseCommit);
    this.opened.set(baseCommit, opening);
    return (await opening).workspaces.use(this.commands);
  }

  async close(): Promise<void> {
    this.heartbeat.stop();
    clearInterval(this.pauseWatch);
    await Promise.allSettled(this.closers.map((closer) => closer()));
    for (const result of await Promise.allSettled(this.opened.values())) {
      if (result.status === "rejected") continue;
      await result.value.workspaces.dispose();
      await rm(result.value.root, { recursive: true, force: true });
    }
  }

  private async openWorkspaces(baseCommit: string) {
    const { host, config, signal } = this;
    const sandbox = this.heartbeat.watching(await host.sandbox(config));
    const root = await host.scratchDir(config);
    const { git, cache, log, env } = host;
    const prepare = async () =>
      this.heartbeat.watching(await this.heartbeat.during(preparedSandbox(host, config, this.run.config_commit)));
    const setupSecrets = () => requireSetupSecrets(host, config);
    const onNotice = (notice: string) => {
      log.warn(`${this.run.issue_id}: ${notice}`);
      this.claim.defer((run) => addNotice(run, notice));
    };
    const hooks = { prepare, setupSecrets, onNotice };
    return {
      root,
      workspaces: new Workspaces({ git, sandbox, config, baseCommit, root, cache, signal, log, env, ...hooks }),
    };
  }

  private heedPause({ pause }: Run): void {
    if (pause) this.abort(pausedBy(pause.by));
  }

  /** A write that nothing waits for. */
  async beat(subject = "heartbeat", flush?: Flush): Promise<void> {
    try {
      await this.save(subject, undefined, flush);
    } catch (error) {
      if (error instanceof LeaseLost || error instanceof PushRefused) this.abort(error);
      else this.host.log.warn(`Could not renew the lease on ${this.run.issue_id}: ${messageOf(error)}`);
    }
  }
}
