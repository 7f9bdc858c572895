import type { Spend } from "../run/schema.js";
import type { Draft } from "./draft.js";
import type { Endpoint } from "./endpoints.js";
import { PROVIDERS } from "./providers.js";

const BYTES_PER_TOKEN = 4;

/** The spend of one call. Attempts that broke off count too, since providers bill them. */
export function spendOf(endpoint: Endpoint, body: unknown, attempts: readonly Draft[]): Spend {
  const { models } = PROVIDERS[endpoint.backend];
  const spend = { calls: 1, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
  for (const { usage, output, model, finishReason } of attempts) {
    if (!usage && !output && !finishReason) continue;
    const prompt = usage?.prompt_tokens ?? estimateTokens(JSON.stringify(body));
    const completion = usage?.completion_tokens ?? estimateTokens(output);
    const cached = Math.min(prompt, usage?.prompt_tokens_details?.cached_tokens ?? 0);
    spend.prompt_tokens += prompt;
    spend.cached_tokens += cached;
    spend.completion_tokens += completion;

    const price = endpoint.price ?? (models.get(model) ?? models.get(endpoint.model))?.price;
    if (price) {
      const input = (prompt - cached) * price.input + cached * (price.cached ?? price.input);
      spend.cost_usd += (input + completion * price.output) / 1_000_000;
    } else {
      spend.unpriced_tokens += prompt + completion;
    }
  }
  return spend;
}

function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
