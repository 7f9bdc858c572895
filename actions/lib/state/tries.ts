import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure.js";
import type { MoveResult } from "../git/branches.js";
import { STATE_BRANCH } from "../run/names.js";

const MAX_FRUITLESS = 8;
const FIRST_DELAY_MS = 100;
const LONGEST_PAUSE_MS = 8000;

/** The failed pushes of one write: how long to pause after each, and when to give up. */
export class Tries {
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
