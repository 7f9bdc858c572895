import { expect, onTestFinished, test } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { resolveEndpoints } from "../../actions/lib/model/endpoints.js";
import { withFallback } from "../../actions/lib/model/fallback.js";
import { startModel } from "../../demo/model-server.js";

const KEYS = { GLM_API_KEY: "glm-key", DEEPSEEK_API_KEY: "deepseek-key" };
const OK = { content: "Done." };
const DOWN = { status: 503, headers: { "retry-after": "600" } };
const GO = { role: "user", content: "Go." };
const said = (reasoning, content = "") => ({ role: "assistant", content, reasoning, toolCalls: [] });
const resolve = (executor, env = KEYS) => resolveEndpoints(configSchema.parse({ agents: { executor } }), env);

async function serve(answers) {
  const server = await startModel(() => answers[server.requests.length - 1] ?? answers.at(-1));
  onTestFinished(server.close);
  return server;
}

async function pair(ownAnswers, spareAnswers, settings = {}) {
  const [own, spare] = [await serve(ownAnswers), await serve(spareAnswers)];
  const fallback = { base_url: spare.url, model: "spare", ...settings };
  const { endpoints, fallbacks } = resolve({ backend: "glm", base_url: own.url, fallback });
  const notices = [];
  const model = withFallback(endpoints.executor, fallbacks[0], { down: new Set(), tell: (text) => notices.push(text) });
  return { own, spare, model, notices, ask: (...rest) => model.chat({ messages: [GO, ...rest], tools: [] }) };
}

test.each([
  ["openai", [undefined, undefined, "Mine."]],
  ["deepseek", ["Theirs.", "", "Mine."]],
])("a fallback on %s is sent the reasoning that it accepts", async (backend, sent) => {
  const { ask, spare } = await pair([{ reasoning: "Theirs." }, DOWN], [{ reasoning: "Mine." }], { backend });
  const asMessage = (reply) => ({ ...reply, role: "assistant" });
  const theirs = asMessage(await ask());
  await ask(theirs, said(""), asMessage(await ask(theirs)));
  expect(spare.requests[1].messages.slice(1).map((message) => message.reasoning_content)).toEqual(sent);
  expect(spare.requests[1].body).not.toHaveProperty("thinking");
});

test("a refusal is not handed over", async () => {
  const { ask, spare } = await pair([{ status: 401 }], [OK]);
  await expect(ask()).rejects.toMatchObject({ code: "model_refused" });
  expect(spare.requests).toEqual([]);
});

test("the fallback's refusal names its own keys", async () => {
  const { ask, notices } = await pair([DOWN], [{ status: 404 }]);
  await expect(ask()).rejects.toThrow(/executor's fallback, spare .*agents\.executor\.fallback\.model/);
  expect(notices).toEqual([]);
});

test("the role's own model is asked again when the fallback goes down", async () => {
  const { ask, model } = await pair([DOWN, OK], [OK, DOWN]);
  expect((await ask()).model).toBe("spare");
  expect((await ask()).model).toBe("glm-4.7");
  expect(model.name).toBe("glm-4.7");
});

test("a history that is too long for the fallback must shrink before it is sent", async () => {
  const { ask, model, spare } = await pair([DOWN], [OK], { context_tokens: 1000 });
  expect(await ask(said("", "word ".repeat(1000)))).toEqual({ kind: "overflow" });
  expect([model.promptTokens, spare.requests]).toEqual([750, []]);
});

test("an opening that is too long for the fallback waits for the role's own model", async () => {
  const { ask, model } = await pair([DOWN], [OK], { context_tokens: 1000 });
  await expect(ask({ role: "user", content: "word ".repeat(1000) })).rejects.toMatchObject({
    code: "provider_down",
    message: expect.stringContaining("spare cannot take over"),
  });
  expect(model.name).toBe("glm-4.7");
});

test.each([
  [{}, "agents.executor.fallback names no model"],
  [{ model: "qwen3" }, "Set agents.executor.fallback.base_url"],
  [{ backend: "claude" }, "ANTHROPIC_API_KEY is not set, and is needed by the executor's fallback"],
])("the fallback %j is refused", (fallback, message) => {
  expect(() => resolve({ fallback })).toThrow(message);
});

test("the key of a fallback's own server is not lent to OpenAI", () => {
  const fallback = { base_url: "http://127.0.0.1:8080/v1", model: "qwen3" };
  expect(() => resolve({ fallback }, { OPENAI_API_KEY: "gateway-key" })).toThrow("GLM_API_KEY is not set");
});

test("the executor's fallback does not stand in for its stronger model", async () => {
  const [strong, spare] = [await serve([DOWN]), await serve([OK])];
  const { escalation, fallbacks } = resolve({
    fallback: { base_url: spare.url, model: "spare" },
    escalate: { base_url: strong.url, model: "strong" },
  });
  const model = withFallback(escalation, fallbacks[0], { down: new Set(), tell: () => {} });

  await expect(model.chat({ messages: [GO], tools: [] })).rejects.toMatchObject({
    code: "provider_down",
    message: expect.stringContaining("The executor's stronger model, strong at"),
  });
  expect(spare.requests).toEqual([]);
});
