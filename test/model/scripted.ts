import { onTestFinished } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { createModel } from "../../actions/lib/model/client.js";
import { resolveEndpoints } from "../../actions/lib/model/endpoints.js";
import { startModel } from "../../demo/model-server.js";

export const KEY = "key-0123456789";

/** A client whose server gives the answers in turn, and then repeats the last. */
export async function scripted(answers, settings = {}) {
  const server = await startModel(() => answers[server.requests.length - 1] ?? answers.at(-1));
  onTestFinished(server.close);
  const config = configSchema.parse({
    server: { retry_backoff_ms: 1 },
    agents: { executor: { backend: "glm", base_url: server.url, ...settings } },
  });
  const model = createModel(resolveEndpoints(config, { GLM_API_KEY: KEY, DEEPSEEK_API_KEY: KEY }).endpoints.executor);
  const ask = (request = {}) => model.chat({ messages: [{ role: "user", content: "Go." }], tools: [], ...request });
  return { ask, server, requests: server.requests };
}

export const delta = (fields, finish = null) => ({ choices: [{ delta: fields, finish_reason: finish }] });
export const events = (...chunks) => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("");
