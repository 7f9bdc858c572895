// Serves each recorded provider reply in a folder to the real model client, on loopback, and compares what the client
// makes of it with what is expected. It exits with 1 on a difference, and with 2 when there is nothing to replay.
//
//   npm run replay -- FOLDER
//
// Each FOLDER/*.json is one recording. Other files, and other keys, are ignored.
//
//   status    the HTTP status
//   body      the body as text; one that starts with "data:" is served as an event stream
//   expected  {"action": "stop"} for a refusal, {"action": "shrink"} for a prompt that is too long,
//             {"action": "retry"} for a brief fault, or for a reply:
//             {"content": "", "reasoning": "", "tool_calls": [{"name": "run", "arguments": "{}"}],
//              "finish_reason": "tool_calls", "usage": {"prompt": 9, "completion": 4, "cached": 0}}
import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { startModel } from "../demo/model-server.js";

const ROOT = join(import.meta.dirname, "..");
const ACTION_BY_CODE = { model_refused: "stop", provider_down: "retry" };

async function importClient() {
  const contents = `
    export { configSchema } from "./actions/lib/config/schema.ts";
    export { createModel } from "./actions/lib/model/client.ts";
    export { resolveEndpoints } from "./actions/lib/model/endpoints.ts";
  `;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

function modelAt(url, { configSchema, createModel, resolveEndpoints }) {
  const role = { backend: "openai", base_url: url, model: "recorded" };
  const agents = { planner: role, executor: role, reviewer: role };
  const config = configSchema.parse({ agents, server: { retry_backoff_ms: 1 } });
  return createModel(resolveEndpoints(config, {}).endpoints.executor);
}

async function outcomeOf(model) {
  const result = await model.chat({ messages: [{ role: "user", content: "Go." }], tools: [] }).catch((error) => error);
  if (result.code in ACTION_BY_CODE) return { action: ACTION_BY_CODE[result.code] };
  if (result instanceof Error) throw result;
  if (result.kind === "overflow") return { action: "shrink" };
  const { prompt_tokens: prompt, completion_tokens: completion, cached_tokens: cached } = result.spend;
  return {
    content: result.content,
    reasoning: result.reasoning,
    tool_calls: result.toolCalls.map((call) => ({ name: call.name, arguments: call.arguments })),
    finish_reason: result.finishReason,
    usage: { prompt, completion, cached },
  };
}

async function replay(path, client) {
  const { status, body, expected } = JSON.parse(readFileSync(path, "utf8"));
  if (!status || !expected) throw new Error("It needs `status` and `expected`. See the top of scripts/replay.js.");
  const server = await startModel(() => ({ status, body }));
  try {
    deepStrictEqual(await outcomeOf(modelAt(server.url, client)), expected);
  } finally {
    await server.close();
  }
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}

if (process.argv.length !== 3) refuse("Usage: npm run replay -- FOLDER");
// npm runs a script in the package's root, wherever it was typed.
const folder = resolve(process.env.INIT_CWD ?? "", process.argv[2]);
if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) refuse(`${folder} is not a folder.`);
const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
if (names.length === 0) refuse(`${folder} holds no .json file. The top of scripts/replay.js gives the format.`);

const client = await importClient();
let passed = 0;
for (const name of names.toSorted()) {
  try {
    await replay(join(folder, name), client);
    console.log(`ok   ${name}`);
    passed += 1;
  } catch (error) {
    console.log(`FAIL ${name}\n${error.message}`);
    process.exitCode = 1;
  }
}
console.log(`${passed} of ${names.length} recordings are read as expected.`);
