import { expect, test } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { listingOf } from "../../actions/lib/model/catalogue.js";
import { resolveEndpoints } from "../../actions/lib/model/endpoints.js";
import { PROVIDERS } from "../../actions/lib/model/providers.js";
import { KEY, scripted } from "./scripted.js";

const MILLION = { prompt_tokens: 1e6, completion_tokens: 0 };
const PRICE = { input: 4, cached: 1, output: 10 };

test.each([
  ["the cost that the provider reports", { price: PRICE }, { ...MILLION, cost: 0.5 }, 0.5],
  [
    "cache writes",
    { price: PRICE },
    { ...MILLION, prompt_tokens_details: { cached_tokens: 5e5, cache_write_tokens: 4e5 } },
    2.9,
  ],
  ["reasoning that only the total shows", { price: PRICE }, { ...MILLION, total_tokens: 2e6 }, 14],
  ["a long prompt's higher price", { backend: "openai", model: "gpt-5.4" }, MILLION, 5],
  ["Claude's price behind a local gateway", { backend: "openai", model: "claude-sonnet-4-6" }, MILLION, 3],
  ["a cautious price for an unknown hosted model", { model: "glm-unheard-of" }, MILLION, 5],
])("the spend counts %s", async (_, settings, usage, dollars) => {
  const { spend } = await (await scripted([{ usage }], settings)).ask();
  expect([spend.cost_usd, spend.unpriced_tokens]).toEqual([expect.closeTo(dollars), 0]);
});

test("every default model is in the catalogue", () => {
  for (const [backend, { defaultModels }] of Object.entries(PROVIDERS))
    for (const model of Object.values(defaultModels)) expect(listingOf({ backend, model }), model).toBeDefined();
});

const resolve = (executor) =>
  resolveEndpoints(
    configSchema.parse({ agents: { executor } }),
    Object.fromEntries(Object.values(PROVIDERS).map(({ keyEnv }) => [keyEnv, KEY])),
  );

test.each([
  [{ base_url: "https://llm.example.com/v1", model: "new-model" }, 1],
  [{ base_url: "https://llm.example.com/v1", model: "anthropic/claude-sonnet-4.6" }, 0],
  [{ base_url: "http://192.168.1.9:8080/v1", model: "new-model" }, 0],
  [{ model: "claude-unheard-of", price: PRICE }, 0],
])("%j gets %i notices of a cautious price", (settings, count) => {
  expect(resolve(settings).notices).toEqual(Array(count).fill(expect.stringContaining("agents.executor.price")));
});

test.each([
  [{ backend: "claude" }, "messages"],
  [{ model: "gpt-5.4" }, "responses"],
  [{ model: "gpt-5.4", extra_body: { reasoning_effort: "none" } }, "chat"],
  [{ base_url: "https://api.anthropic.com/v1/" }, "chat"],
  [{ base_url: "https://llm.example.com/v1/messages", model: "m", api: "messages" }, "messages"],
])("%j speaks %s", (settings, api) => {
  expect(resolve(settings).endpoints.executor.api).toBe(api);
});
