import type { Config } from "../../config/schema.js";
import type { Reply } from "../../model/chat.js";
import { addToDay, dailyBudgetHold, endOutage, spentToday, type Queue } from "../../run/queue.js";
import type { Run, Usage } from "../../run/schema.js";
import { addSpend, requireBudgetForCall, requireBudgetForRound } from "../../run/usage.js";
import type { Claim } from "../../state/claim.js";
import { Held } from "../host/host.js";

/** What the run has used, ahead of what state says: every write carries it there. */
export class Meter {
  private readonly counted: Usage;
  private readonly heardAt = new Map<string, Date>();
  private readonly startedAt = Date.now();

  constructor(
    private readonly claim: Claim,
    private readonly budget: Config["budget"],
  ) {
    this.counted = structuredClone(claim.run.usage);
  }

  get usage(): Usage {
    const active_ms = this.counted.active_ms + Math.max(0, Date.now() - this.startedAt);
    return { ...structuredClone(this.counted), active_ms };
  }

  count(role: string, { model, spend }: Pick<Reply, "model" | "spend">): void {
    addSpend(this.counted, role, model, spend);
    this.heardAt.set(role, new Date());
  }

  allowCall(): void {
    requireBudgetForCall(this.usage, this.budget);
    const unsaved = this.counted.cost_usd - this.claim.run.usage.cost_usd;
    const limit = this.budget.max_usd_per_day;
    if (spentToday(this.claim.queue, new Date()) + unsaved >= limit) throw new Held(dailyBudgetHold(limit));
  }

  /** Returns the number of the round. */
  startRound(): number {
    requireBudgetForRound(this.usage, this.budget);
    return ++this.counted.rounds;
  }

  carryTo(run: Run, queue: Queue): void {
    addToDay(queue, this.counted.cost_usd - run.usage.cost_usd, new Date());
    for (const [role, at] of this.heardAt) endOutage(queue, role, at);
    run.usage = this.usage;
    run.metrics.peak_memory_mb = Math.max(
      run.metrics.peak_memory_mb,
      Math.round(process.resourceUsage().maxRSS / 1024),
    );
  }
}
