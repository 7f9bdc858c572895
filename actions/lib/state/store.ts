import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Failure } from "../base/failure.js";
import type { Secrets } from "../base/secrets.js";
import type { Branches, MoveResult } from "../git/branches.js";
import type { Git } from "../git/git.js";
import type { SparseCopy } from "../git/sparse-copy.js";
import { STATE_BRANCH } from "../run/names.js";
import { putDashboard, type DrawDashboard } from "./dashboard.js";
import { StateDraft } from "./draft.js";
import { StateHistory } from "./history.js";
import { StateObjects } from "./objects.js";
import { StateView } from "./view.js";
import { writeCommit } from "./write-commit.js";

const MAX_FRUITLESS = 8;
const FIRST_DELAY_MS = 100;
const LONGEST_PAUSE_MS = 8000;

/** The failed pushes of one write: how long to pause after each, and when to give up. */
class Tries {
  private racesLost = 0;
  private unanswered = 0;
  /** Pushes in a row that were turned down although nobody else wrote. */
  private blocked = 0;

  /**
   * One lost race is everyday, and costs no pause. More mean a crowd, which a steep rise thins out; the pause grows with
   * what a try costs, so that it does on a slow remote too.
   */
  async pause(costMs: number): Promise<void> {
    const window = Math.min(LONGEST_PAUSE_MS, costMs * (16 ** this.racesLost - 1));
    await sleep(Math.random() * window + FIRST_DELAY_MS * (2 ** this.fruitless - 1));
  }

  /** A race that another writer won is progress, and is run again without limit. */
  count(failed: Exclude<MoveResult, { outcome: "moved" }>, overtaken: boolean): void {
    if (overtaken) this.racesLost += 1;
    if (failed.outcome === "unknown") this.unanswered += 1;
    else this.blocked = overtaken ? 0 : this.blocked + 1;
    if (this.fruitless < MAX_FRUITLESS) return;
    throw new Failure("network", `Could not write to the ${STATE_BRANCH} branch.\n\n${failed.detail.trim()}`);
  }

  private get fruitless(): number {
    return Math.max(this.unanswered, this.blocked);
  }
}

type Change<T> = (draft: StateDraft) => Promise<T> | T;

/** The `harness-state` branch. A write is one commit, pushed as compare-and-swap. */
export class StateStore {
  private latest: StateView | null = null;
  private readonly oneAtATime = pLimit(1);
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
  skim(copy: SparseCopy): Promise<StateView> {
    return this.oneAtATime(async () => this.viewOf(await this.objects.skim(copy)));
  }

  read(): Promise<StateView> {
    return this.oneAtATime(() => this.refresh());
  }

  /** The state as this process last read or wrote it, which saves a fetch. */
  async lastSeen(): Promise<StateView> {
    return this.latest ?? this.read();
  }

  /** `change` runs again on the newer state whenever another writer wins, so it must act on the draft alone. */
  write<T>(subject: string, change: Change<T>): Promise<T> {
    return this.oneAtATime(async () => this.swap(await this.refresh(), subject, change));
  }

  /** Starts from the state last seen, and saves a fetch. For a change that always writes, so that staleness shows. */
  writeOnLatest<T>(subject: string, change: Change<T>): Promise<T> {
    return this.oneAtATime(async () => this.swap(this.latest ?? (await this.refresh()), subject, change));
  }

  private async refresh(): Promise<StateView> {
    return this.viewOf(await this.objects.tip());
  }

  private viewOf(tip: string | null): StateView {
    if (this.latest?.commit !== tip) this.latest = new StateView(this.objects, this.history, tip);
    return this.latest;
  }

  private async swap<T>(view: StateView, subject: string, change: Change<T>): Promise<T> {
    const tries = new Tries();
    let sent: { commit: string; result: T }[] = [];
    for (;;) {
      const started = Date.now();
      const draft = new StateDraft(view, await view.queue(), this.secrets);
      // With no date the next sweep reads every run, also when this write hides the edit.
      if (await view.isEditedByHand()) delete draft.queue.archive_due_at;
      const result = await change(draft);
      for (const [path, document] of await view.repairs())
        if (!draft.files.has(path)) draft.putDocument(path, document);
      if (draft.files.size === 0) return result;

      await this.objects.whole();
      const tallied = await putDashboard(draft, this.drawDashboard, (text) => this.history.reportOnce(text));
      const commit = await writeCommit(this.git, view.commit, draft.files, this.secrets.redact(subject), { tallied });
      const moves = [{ branch: STATE_BRANCH, from: view.commit, to: commit }, ...draft.moves.values()];
      const moved = await this.branches.move(moves);
      if (moved.outcome === "moved") {
        this.latest = view.after(commit, draft.files, tallied);
        return result;
      }

      // Even a lost race may be this write's own: a push can land after its reply went missing.
      sent.push({ commit, result });
      await tries.pause(Date.now() - started);
      const stale = view;
      view = await this.refresh();
      const overtaken = view.commit !== stale.commit;
      if (overtaken) {
        const landed = await this.firstLanded(sent, view);
        if (landed) return landed.result;
        // The branch has left their parent behind, so none of them can land any more.
        sent = [];
      }
      tries.count(moved, overtaken);
    }
  }

  private async firstLanded<Sent extends { commit: string }>(sent: Sent[], view: StateView) {
    if (view.commit === null) return undefined;
    const strays = await this.git.text(["rev-list", ...sent.map(({ commit }) => commit), "--not", view.commit]);
    return sent.find(({ commit }) => !strays.includes(commit));
  }
}
