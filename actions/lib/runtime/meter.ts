import { Failure } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import type { Reply } from "../model/chat.js";
import { addToDay, dailyBudgetHold, endOutage, spentToday, type Queue } from "../run/queue.js";
import type { Run, Usage } from "../run/schema.js";
import { addSpend } from "../run/usage.js";
import type { Claim } from "../state/claim.js";
import { RunHeld } from "./errors.js";

type Budget = Pick<Config["budget"], "max_usd" | "max_tokens" | "max_minutes" | "max_rounds">;

function spentBudget(key: keyof Budget, used: string, budget: Budget): Failure {
  return new Failure(
    "budget",
    `The run has used ${used}, and budget.${key} is ${budget[key]}. Its work is kept. ` +
      "Raise the limit in the config and commit it, then start the run again: it goes on where it stopped.",
  );
}

function requireTime(usage: Usage, budget: Budget): void {
  if (usage.active_ms / 60_000 >= budget.max_minutes) throw spentBudget("max_minutes", "all of its time", budget);
}

export function requireBudgetForCall(usage: Usage, budget: Budget): void {
  if (usage.cost_usd >= budget.max_usd) throw spentBudget("max_usd", `$${usage.cost_usd.toFixed(2)}`, budget);
  requireTime(usage, budget);
  if (usage.unpriced_tokens >= budget.max_tokens) {
    throw spentBudget("max_tokens", `${usage.unpriced_tokens} tokens of a model with no known price`, budget);
  }
}

export function requireBudgetForRound(usage: Usage, budget: Budget): void {
  if (usage.rounds >= budget.max_rounds) throw spentBudget("max_rounds", "all of its rounds", budget);
  requireBudgetForCall(usage, budget);
}

/** Counts the run's calls, tokens, cost and time as they are used. Every save copies the count into the run. */
export class Meter {
  private readonly counted: Usage;
  private readonly lastReplyAt = new Map<string, Date>();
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

  count(role: string, { model, spend, standIn }: Reply): void {
    addSpend(this.counted, role, model, spend, standIn);
    this.lastReplyAt.set(role, new Date());
  }

  allowCall(): void {
    requireBudgetForCall(this.usage, this.budget);
    const unsaved = this.counted.cost_usd - this.claim.run.usage.cost_usd;
    const limit = this.budget.max_usd_per_day;
    if (spentToday(this.claim.queue, new Date()) + unsaved >= limit) throw new RunHeld(dailyBudgetHold(limit));
  }

  /** A tool costs only time, so the calls of a reply that used up the money still run. */
  allowTool(): void {
    requireTime(this.usage, this.budget);
  }

  /** Returns the number of the round. */
  startRound(): number {
    requireBudgetForRound(this.usage, this.budget);
    return ++this.counted.rounds;
  }

  carryTo(run: Run, queue: Queue): void {
    addToDay(queue, this.counted.cost_usd - run.usage.cost_usd, new Date());
    for (const [role, at] of this.lastReplyAt) endOutage(queue, role, at);
    run.usage = this.usage;
    run.metrics.peak_memory_mb = Math.max(
      run.metrics.peak_memory_mb,
      Math.round(process.resourceUsage().maxRSS / 1024),
    );
  }
}
