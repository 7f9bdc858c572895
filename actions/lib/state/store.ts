import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure.js";
import type { Secrets } from "../base/secrets.js";
import type { Branches, MoveResult } from "../git/branches.js";
import type { Git } from "../git/git.js";
import { SecretRefusal } from "../git/refusals.js";
import type { SparseCopy } from "../git/sparse-copy.js";
import { STATE_BRANCH } from "../run/names.js";
import { putDashboard, type DrawDashboard } from "./dashboard.js";
import { StateDraft } from "./draft.js";
import { StateHistory } from "./history.js";
import { StateObjects } from "./objects.js";
import { MASKED_NOTICE, RefusedStrings } from "./refused-strings.js";
import { StateView } from "./view.js";
import { writeCommit } from "./write-commit.js";
import pLimit from "p-limit";

const MAX_FAILURES = 8;
const FIRST_DELAY_MS = 100;
const LONGEST_PAUSE_MS = 8000;

/** The failed pushes of one write: how long to pause after each, and when to give up. */
class PushRetries {
  private racesLost = 0;
  private unanswered = 0;
  /** Consecutive pushes that were rejected although nobody else wrote. */
  private blocked = 0;

  /**
   * The first lost race is normal, and is retried at once. More of them mean many writers, so the random pause rises
   * steeply to spread them out. It is a multiple of `costMs`, the time that a try takes, so that this also works on a
   * slow remote.
   */
  async pause(costMs: number): Promise<void> {
    const window = Math.min(LONGEST_PAUSE_MS, costMs * (16 ** this.racesLost - 1));
    await sleep(Math.random() * window + FIRST_DELAY_MS * (2 ** this.failures - 1));
  }

  /**
   * Throws after too many failures. A lost race means that another writer made progress, so it is retried without
   * limit.
   */
  count(failed: Exclude<MoveResult, { outcome: "moved" }>, overtaken: boolean): void {
    if (overtaken) this.racesLost += 1;
    if (failed.outcome === "unknown") this.unanswered += 1;
    else this.blocked = overtaken ? 0 : this.blocked + 1;
    if (this.failures < MAX_FAILURES) return;
    throw new Failure("network", `Could not write to the ${STATE_BRANCH} branch.\n\n${failed.detail.trim()}`);
  }

  private get failures(): number {
    return Math.max(this.unanswered, this.blocked);
  }
}

type Change<T> = (draft: StateDraft) => Promise<T> | T;

/** The `harness-state` branch. A write is one commit, pushed as compare-and-swap. */
export class StateStore {
  private latest: StateView | null = null;
  private readonly oneAtATime = pLimit(1);
  private readonly refused = new RefusedStrings();
  private readonly history: StateHistory;
  private readonly objects: StateObjects;

  constructor(
    private readonly git: Git,
    private readonly branches: Branches,
    private readonly secrets: Secrets,
    warn: (text: string) => void,
    private readonly drawDashboard: DrawDashboard,
  ) {
    this.objects = new StateObjects(git, branches);
    this.history = new StateHistory(this.objects, branches, warn);
  }

  /** The first read of a process that will most likely write nothing. It fetches only the files that are read. */
  readSparsely(copy: SparseCopy): Promise<StateView> {
    return this.oneAtATime(async () => this.viewOf(await this.objects.useSparseCopy(copy)));
  }

  read(): Promise<StateView> {
    return this.oneAtATime(() => this.refresh());
  }

  /** The state as this process last read or wrote it, which saves a fetch. */
  async lastSeen(): Promise<StateView> {
    return this.latest ?? this.read();
  }

  /**
   * `change` is called again on the newer state whenever another writer wins, so it must change nothing but the draft.
   */
  write<T>(subject: string, change: Change<T>): Promise<T> {
    return this.oneAtATime(async () => this.compareAndSwap(await this.refresh(), subject, change));
  }

  /**
   * Like `write`, but starts from the state last seen, which saves a fetch. Use it only for a change that always
   * writes, because only the push reveals that the state was stale.
   */
  writeOnLatest<T>(subject: string, change: Change<T>): Promise<T> {
    return this.oneAtATime(async () => this.compareAndSwap(this.latest ?? (await this.refresh()), subject, change));
  }

  private async refresh(): Promise<StateView> {
    return this.viewOf(await this.objects.tip());
  }

  private viewOf(tip: string | null): StateView {
    if (this.latest?.commit !== tip) this.latest = new StateView(this.objects, this.history, tip);
    return this.latest;
  }

  private async compareAndSwap<T>(view: StateView, subject: string, change: Change<T>): Promise<T> {
    const retries = new PushRetries();
    let sent: { commit: string; result: T }[] = [];
    for (;;) {
      const started = Date.now();
      const draft = new StateDraft(view, await view.queue(), this.secrets);
      // Without this date the next sweep checks every run file, even though the person's commit is then no longer the
      // last.
      if (await view.isEditedByHand()) delete draft.queue.archive_due_at;
      const result = await change(draft);
      for (const [path, document] of await view.repairs())
        if (!draft.files.has(path)) draft.putDocument(path, document);
      if (draft.files.size === 0) return result;

      await this.objects.fullGit();
      const tallied = await putDashboard(draft, this.drawDashboard, (text) => this.history.reportOnce(text));
      this.refused.maskKnown(draft);
      const { commit, moved } = await this.push(draft, subject, tallied);
      if (moved.outcome === "moved") {
        this.latest = view.after(commit, draft.files, tallied);
        return result;
      }

      // A push can land although its reply was lost, so even the winner of a lost race may be an earlier try of this
      // write.
      sent.push({ commit, result });
      await retries.pause(Date.now() - started);
      const stale = view;
      view = await this.refresh();
      const overtaken = view.commit !== stale.commit;
      if (overtaken) {
        const landed = await this.firstLanded(sent, view);
        if (landed) return landed.result;
        // The branch has moved past the parent of these commits, so none of them can land any more.
        sent = [];
      }
      retries.count(moved, overtaken);
    }
  }

  private async push(draft: StateDraft, subject: string, tallied: boolean) {
    const from = draft.view.commit;
    for (;;) {
      const commit = await writeCommit(this.git, from, draft.files, this.secrets.redact(subject), { tallied });
      const moves = [{ branch: STATE_BRANCH, from, to: commit }, ...draft.moves.values()];
      try {
        return { commit, moved: await this.branches.move(moves) };
      } catch (error) {
        if (!(error instanceof SecretRefusal && this.refused.maskRefused(draft, commit, error))) throw error;
        this.history.reportOnce(MASKED_NOTICE);
      }
    }
  }

  private async firstLanded<Sent extends { commit: string }>(sent: Sent[], view: StateView) {
    if (view.commit === null) return undefined;
    const notLanded = await this.git.text(["rev-list", ...sent.map(({ commit }) => commit), "--not", view.commit]);
    return sent.find(({ commit }) => !notLanded.includes(commit));
  }
}
