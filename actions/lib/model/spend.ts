import type { Spend } from "../run/schema.js";
import { CAUTIOUS_PRICE, listingOf, type Price } from "./catalogue.js";
import { bytesOf, type ChatRequest } from "./chat.js";
import type { Endpoint } from "./endpoints.js";
import type { PartialReply } from "./partial-reply.js";
import type { Usage } from "./protocols/protocol.js";

const BYTES_PER_TOKEN = 4;
/** What Claude charges, for a price that has no figure of its own for cache writes. */
const CACHE_WRITE_FACTOR = 1.25;

const estimateTokens = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** Undefined for a local model that has no price. `model` is the one that the reply names. */
function priceOf(endpoint: Endpoint, model: string, prompt: number): Price | undefined {
  const listing = listingOf({ ...endpoint, model }) ?? listingOf(endpoint);
  const listed = listing?.long && prompt > listing.long.above ? listing.long : listing?.price;
  return endpoint.price ?? listed ?? (endpoint.isLocal ? undefined : CAUTIOUS_PRICE);
}

function costOf({ prompt, cached, cacheWrites, completion }: Usage, price: Price): number {
  const fresh = Math.max(0, prompt - cached - cacheWrites) * price.input;
  const cache =
    cached * (price.cached ?? price.input) + cacheWrites * (price.cache_write ?? price.input * CACHE_WRITE_FACTOR);
  return (fresh + cache + completion * price.output) / 1_000_000;
}

/** The spend of one call. Attempts that broke off count too, since providers bill them. */
export function spendOf(
  endpoint: Endpoint,
  { messages, tools }: ChatRequest,
  attempts: readonly PartialReply[],
): Spend {
  const spend = { calls: 1, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
  for (const { usage: reported, output, model, finishReason } of attempts) {
    if (!reported && !output && !finishReason) continue;
    const prompt = reported?.prompt ?? Math.ceil(bytesOf([messages, tools]) / BYTES_PER_TOKEN);
    // A reply that broke off has reported its output only as far as its first event.
    const completion =
      reported && finishReason ? reported.completion : Math.max(reported?.completion ?? 0, estimateTokens(output));
    const usage = {
      prompt,
      completion,
      cached: Math.min(prompt, reported?.cached ?? 0),
      cacheWrites: reported?.cacheWrites ?? 0,
    };
    spend.prompt_tokens += prompt;
    spend.cached_tokens += usage.cached;
    spend.completion_tokens += completion;

    const price = priceOf(endpoint, model, prompt);
    // A gateway that does not know the price reports 0, so a price in the config wins over that.
    const cost = reported?.cost === 0 && endpoint.price ? undefined : reported?.cost;
    if (cost === undefined && price === undefined) spend.unpriced_tokens += prompt + completion;
    spend.cost_usd += cost ?? (price ? costOf(usage, price) : 0);
  }
  return spend;
}
