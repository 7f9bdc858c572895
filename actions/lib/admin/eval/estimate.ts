import type { Endpoint } from "../../model/endpoints.js";
import { PartialReply } from "../../model/partial-reply.js";
import { spendOf } from "../../model/spend.js";
import { cost, counted } from "../../report/wording.js";
import type { Arm, EvalTrial } from "./score.js";

/** One call of a conversation that is under way, most of whose prompt is cached. */
const ASSUMED_CALL = { prompt: 20_000, cached: 15_000, cacheWrites: 0, completion: 600 };
const ASSUMED_CALLS: Partial<Record<Endpoint["role"], number>> = { analyst: 8, planner: 5, executor: 20, reviewer: 5 };

interface EstimateParts {
  /** The arm of each trial that has no result yet. */
  due: Arm[];
  /** The results so far with this config. */
  trials: EvalTrial[];
  endpoints: Endpoint[];
  reviews: number;
}

function assumedSpends(arm: Arm, { endpoints, reviews }: EstimateParts) {
  const reply = Object.assign(new PartialReply(), { usage: ASSUMED_CALL, finishReason: "stop" });
  return endpoints
    .filter(({ role }) => arm === "pipeline" || role === "executor")
    .flatMap((endpoint) => {
      const calls = (ASSUMED_CALLS[endpoint.role] ?? 0) * (endpoint.role === "reviewer" ? reviews : 1);
      return Array.from({ length: calls }, () => spendOf(endpoint, { messages: [], tools: [] }, [reply]));
    });
}

/** What the trials that are due will likely cost, and what that figure rests on. */
export function estimateText(parts: EstimateParts): string {
  const total = { cost_usd: 0, unpriced_tokens: 0 };
  const doneIn = (arm: Arm) => parts.trials.filter((trial) => trial.arm === arm);
  for (const arm of parts.due) {
    const done = doneIn(arm);
    for (const { cost_usd, unpriced_tokens } of done.length > 0 ? done : assumedSpends(arm, parts)) {
      total.cost_usd += cost_usd / (done.length || 1);
      total.unpriced_tokens += Math.round(unpriced_tokens / (done.length || 1));
    }
  }
  const basis = parts.due.every((arm) => doneIn(arm).length > 0)
    ? "by the mean of the trials so far"
    : "by the models' prices and an assumed number of tokens, which may be several times off";
  return `Likely cost of ${counted(parts.due.length, "trial")}: ${cost(total)}, ${basis}.`;
}
