import { expect, test } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { resolveEndpoints } from "../../actions/lib/model/endpoints.js";

const KEYS = { GLM_API_KEY: "glm-key", DEEPSEEK_API_KEY: "deepseek-key", ANTHROPIC_API_KEY: "claude-key" };
const LOCAL = { base_url: "http://127.0.0.1:8080/v1", model: "glm-4.7" };
const resolve = (agents, env) => resolveEndpoints(configSchema.parse({ agents }), env);
const models = ({ endpoints }) => Object.values(endpoints).map(({ model }) => model);

test("each role has its own default model", () => {
  const result = resolve({}, KEYS);
  expect(models(result)).toEqual(["glm-5.2", "glm-5.2", "glm-4.7", "deepseek-flash", "deepseek-flash", "glm-5.2"]);
  expect(result.notices).toEqual([]);
});

test.each([
  ["GLM_API_KEY", "glm-5.2", 1],
  ["DEEPSEEK_API_KEY", "deepseek-flash", 2],
  ["ANTHROPIC_API_KEY", "claude-sonnet-5-5", 3],
  ["OPENAI_API_KEY", "gpt-5.4", 3],
])("%s alone is enough, with a notice for each role that moves", (name, reviewer, moved) => {
  const { endpoints, notices } = resolve({}, { GLM_API_KEY: "", DEEPSEEK_API_KEY: " ", [name]: " key\n" });
  expect(Object.values(endpoints).map(({ apiKey }) => apiKey)).toEqual(Array(6).fill("key"));
  expect(endpoints.reviewer.model).toBe(reviewer);
  expect(notices).toEqual(Array(moved).fill(expect.stringContaining(name)));
});

test("with no key, the failure names each variable, its roles and how to set it", () => {
  expect(() => resolve({}, {})).toThrow(
    /Any one of.*\nGLM_API_KEY.*planner.*executor.*gh secret set GLM_API_KEY.*\nDEEPSEEK_API_KEY.*reviewer/,
  );
});

test("a role that names its provider is never moved to another", () => {
  expect(() => resolve({ reviewer: { backend: "deepseek" } }, { GLM_API_KEY: "k" })).toThrow("DEEPSEEK_API_KEY is not");
});

test.each([
  [{ model: "claude-opus-4-6" }, "claude", "claude-key"],
  [{ base_url: "https://api.z.ai/api/paas/v4" }, "glm", "glm-key"],
  [{ base_url: "https://api.deepseek.com" }, "deepseek", "deepseek-key"],
  [{ api_key_env: "ANTHROPIC_API_KEY" }, "claude", "claude-key"],
  [LOCAL, "openai", undefined],
  [{ ...LOCAL, api_key_env: "GLM_API_KEY" }, "openai", "glm-key"],
  [{ ...LOCAL, backend: "glm" }, "glm", "glm-key"],
])("%j picks its backend and key", (planner, backend, apiKey) => {
  expect(resolve({ planner }, KEYS).endpoints.planner).toMatchObject({ backend, apiKey });
});

test("the key of one role's own server is not lent to OpenAI for the others", () => {
  const env = { OPENAI_API_KEY: "gateway-key" };
  expect(() => resolve({ planner: LOCAL }, env)).toThrow("GLM_API_KEY is not set");
  expect(resolve({ planner: LOCAL }, { ...KEYS, ...env }).endpoints.planner.apiKey).toBe("gateway-key");
});

test("a full Chat Completions URL is taken for its base", () => {
  const planner = { ...LOCAL, base_url: `${LOCAL.base_url}/chat/completions` };
  expect(resolve({ planner }, KEYS).endpoints.planner.baseUrl).toBe(LOCAL.base_url);
});

test.each([
  [{ model: "qwen3" }, "no provider is known"],
  [{ base_url: LOCAL.base_url }, "Set agents.planner.model"],
  [{ ...LOCAL, api_key_env: "ABSENT" }, "ABSENT is not set"],
  [{ ...LOCAL, max_tokens: 500_000 }, "leaves no room"],
  [{ api_key_env: "TWO_LINES" }, "Set it to the key alone"],
])("%j is refused", (planner, message) => {
  expect(() => resolve({ planner }, { ...KEYS, TWO_LINES: "a\nb" })).toThrow(message);
});
