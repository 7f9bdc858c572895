import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";

const ACTION_BY_CODE = { model_refused: "stop", provider_down: "retry" };
const BACKEND_BY_HOST = {
  "api.deepseek.com": "deepseek",
  "api.z.ai": "glm",
  "generativelanguage.googleapis.com": "gemini",
  "openrouter.ai": "openrouter",
};
export const QUESTION = { role: "user", content: "Go." };

async function importClient() {
  const contents = `
    export { configSchema } from "./actions/lib/config/schema.ts";
    export { createModel } from "./actions/lib/model/client.ts";
    export { resolveEndpoints } from "./actions/lib/model/endpoints.ts";
  `;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: join(import.meta.dirname, "../..") },
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  // Without a name, each frame of each stack would quote the whole bundle.
  return import(`data:text/javascript,${encodeURIComponent(`${outputFiles[0].text}\n//# sourceURL=client.js`)}`);
}

/** The real model client, with a server on loopback that gives it a recorded answer. */
export async function startClient() {
  const { configSchema, createModel, resolveEndpoints } = await importClient();
  let answer, sent;
  const server = createServer(async (request, response) => {
    sent = await json(request);
    response.writeHead(answer.status, { "content-type": answer.type }).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;

  /** Gives {reply} or {action}, and the request that was `sent`. */
  async function ask(exchange, messages = [QUESTION]) {
    answer = exchange;
    const { api, host, request } = exchange;
    const backend = BACKEND_BY_HOST[host] ?? "openai";
    const role = { backend, api, base_url, model: request?.model ?? "recorded", api_key_env: "KEY" };
    const agents = { planner: role, executor: role, reviewer: role };
    const config = configSchema.parse({ agents, server: { retry_backoff_ms: 1 } });
    const model = createModel(resolveEndpoints(config, { KEY: "recorded" }).endpoints.executor);
    const result = await model.chat({ messages, tools: [] }).catch((error) => error);
    if (result.code in ACTION_BY_CODE) return { action: ACTION_BY_CODE[result.code], sent };
    if (result instanceof Error) throw result;
    return result.kind === "overflow" ? { action: "shrink", sent } : { reply: result, sent };
  }
  return { ask, close: () => server.close() };
}
