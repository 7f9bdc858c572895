import { expect, it } from "vitest";
import { addSpend, sharesOf } from "../../actions/lib/run/usage.js";
import { requireBudgetForCall, requireBudgetForRound } from "../../actions/lib/runtime/meter.js";
import { aRun } from "../support/runs.js";

const BUDGET = { max_usd: 5, max_tokens: 1000, max_minutes: 2, max_rounds: 3 };
const usageOf = (usage) => aRun({ usage }).usage;

it("adds up spending in all and by role, naming each model once", () => {
  const usage = usageOf({});
  const spend = { calls: 1, prompt_tokens: 9, cached_tokens: 4, completion_tokens: 2, cost_usd: 1, unpriced_tokens: 0 };
  addSpend(usage, "planner", "large", spend);
  addSpend(usage, "executor", "small", spend);
  addSpend(usage, "executor", "small", spend);

  expect(usage).toMatchObject({ calls: 3, prompt_tokens: 27, cached_tokens: 12, completion_tokens: 6, cost_usd: 3 });
  expect(usage.by_role).toMatchObject({ planner: spend, executor: { calls: 2, cost_usd: 2, models: ["small"] } });
});

it("tells a role's models apart, even under one name, and keeps their sum as the role's", () => {
  const spend = { calls: 1, prompt_tokens: 9, cached_tokens: 4, completion_tokens: 2, cost_usd: 1, unpriced_tokens: 0 };
  // As an earlier release left it.
  const usage = usageOf({ ...spend, by_role: { executor: { ...spend, models: ["small"] } } });
  addSpend(usage, "executor", "small", { ...spend, cost_usd: 4 }, "escalate");
  addSpend(usage, "executor", "other", spend, "fallback");
  addSpend(usage, "reviewer", "other", spend, "fallback");

  expect(usage.by_role.executor).toMatchObject({ calls: 3, cost_usd: 6, models: ["small", "other"] });
  expect(sharesOf(usage).map(([caller, { calls, cost_usd }]) => [caller, calls, cost_usd])).toEqual([
    ["executor", 1, 1],
    ["executor's fallback", 1, 1],
    ["executor's stronger model", 1, 4],
    ["reviewer's fallback", 1, 1],
  ]);
});

it.each([
  ["cost_usd", 5, "$5.00, and budget.max_usd is 5"],
  ["active_ms", 120_000, "all of its time, and budget.max_minutes is 2"],
  ["unpriced_tokens", 1000, "1000 tokens of a model with no known price, and budget.max_tokens is 1000"],
])("allows calls and rounds until %s reaches %d", (amount, limit, message) => {
  for (const require of [requireBudgetForCall, requireBudgetForRound]) {
    expect(() => require(usageOf({ [amount]: limit - 1 }), BUDGET)).not.toThrow();
    expect(() => require(usageOf({ [amount]: limit }), BUDGET)).toThrow(message);
  }
});

it("lets the last allowed round finish, and starts no other", () => {
  expect(() => requireBudgetForCall(usageOf({ rounds: 3 }), BUDGET)).not.toThrow();
  expect(() => requireBudgetForRound(usageOf({ rounds: 3 }), BUDGET)).toThrow("budget.max_rounds is 3");
});

it("does not limit a priced model by its tokens", () => {
  expect(() => requireBudgetForCall(usageOf({ prompt_tokens: 5000, cost_usd: 1 }), BUDGET)).not.toThrow();
});
