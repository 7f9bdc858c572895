import { Failure } from "../base/failure.js";
import type { Spend, Usage } from "./schema.js";

const AMOUNTS = [
  "calls",
  "prompt_tokens",
  "cached_tokens",
  "completion_tokens",
  "cost_usd",
  "unpriced_tokens",
] as const;

export function addSpend(usage: Usage, role: string, model: string, spend: Spend): void {
  const zero = { calls: 0, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
  const ofRole = (usage.by_role[role] ??= { ...zero, models: [] });
  if (!ofRole.models.includes(model)) ofRole.models.push(model);
  for (const amount of AMOUNTS) {
    usage[amount] += spend[amount];
    ofRole[amount] += spend[amount];
  }
}

export interface Budget {
  max_usd: number;
  max_tokens: number;
  max_minutes: number;
  max_rounds: number;
}

function spentBudget(key: keyof Budget, used: string, budget: Budget): Failure {
  return new Failure(
    "budget",
    `The run has used ${used}, and budget.${key} is ${budget[key]}. Its work is kept. ` +
      "Raise the limit in the config, then start the run again: it goes on where it stopped.",
  );
}

export function requireBudgetForCall(usage: Usage, budget: Budget): void {
  const minutes = usage.active_ms / 60_000;
  if (usage.cost_usd >= budget.max_usd) throw spentBudget("max_usd", `$${usage.cost_usd.toFixed(2)}`, budget);
  if (minutes >= budget.max_minutes) throw spentBudget("max_minutes", "all of its time", budget);
  if (usage.unpriced_tokens >= budget.max_tokens) {
    throw spentBudget("max_tokens", `${usage.unpriced_tokens} tokens of a model with no known price`, budget);
  }
}

export function requireBudgetForRound(usage: Usage, budget: Budget): void {
  if (usage.rounds >= budget.max_rounds) throw spentBudget("max_rounds", "all of its rounds", budget);
  requireBudgetForCall(usage, budget);
}
