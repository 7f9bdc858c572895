// Serves each recorded provider reply in a folder to the real model client, on loopback, and compares what the client
// makes of it with what is expected. It exits with 1 on a difference, and with 2 when there is nothing to replay.
//
//   npm run replay -- FOLDER
//
// It finds pydantic-ai's cassettes (*.yaml) and vercel/ai's fixtures (*.chunks.txt) at any depth. Where a cassette goes
// on to another request, the reply as the client sends it back is also compared with what the provider accepted.
//
// Each FOLDER/*.json is one reply of Chat Completions. Other files, and other keys, are ignored.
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
import { QUESTION, startClient } from "./replay/client.js";
import { callOf, expectedReply, historyOf, isRewritten, turnAt } from "./replay/expectations.js";
import { cassette, chunks } from "./replay/recordings.js";

const usageOf = ({ spend }) => ({
  prompt: spend.prompt_tokens,
  completion: spend.completion_tokens,
  cached: spend.cached_tokens,
});

async function checkJson(text) {
  const { status, body = "", expected } = JSON.parse(text);
  if (!status || !expected) throw new Error("It needs `status` and `expected`. See the top of scripts/replay.js.");
  const wire = typeof body === "string" ? body : JSON.stringify(body);
  const type = wire.startsWith("data:") ? "text/event-stream" : "application/json";
  const { reply, action } = await client.ask({ api: "chat", status, type, body: wire });
  const read = reply && {
    content: reply.content,
    reasoning: reply.reasoning,
    tool_calls: reply.toolCalls.map((call) => ({ name: call.name, arguments: call.arguments })),
    finish_reason: reply.finishReason,
    usage: usageOf(reply),
  };
  deepStrictEqual(read ?? { action }, expected);
}

/** Like `checkRequest`, it throws on a difference, and returns the reason if there is nothing to compare. */
function checkReply(exchange, { reply, action }) {
  const expected = expectedReply(exchange);
  if (expected.skipped) return expected.skipped;
  const read = reply && {
    content: reply.content,
    // The client makes up an id or a count that the provider left out.
    calls: reply.toolCalls.map((call, at) => callOf(expected.calls?.[at]?.id && call.id, call.name, call.arguments)),
    usage: expected.usage && usageOf(reply),
  };
  deepStrictEqual(read ?? { action }, expected);
}

async function checkRequest(exchange, reply, next) {
  const { api, request } = exchange;
  if (next.status !== 200) return "the provider refused the next request";
  if (next.api !== api || next.request.model !== request.model) return "the next request is to another model";
  const accepted = turnAt(api, next.request, historyOf(request).length);
  if (accepted.length === 0) return "the next request does not send the reply back";
  const hasHostedTool = request.tools?.some(({ type = "function" }) => type !== "function");
  if (hasHostedTool || request.mcp_servers || request.context_management || request.background)
    return "a feature that Harness never asks for";
  if (isRewritten(accepted, expectedReply(exchange))) return "the recorded client rewrote the reply";
  const results = reply.toolCalls.map(({ id }) => ({ role: "tool", callId: id, content: "Done." }));
  const { sent } = await client.ask(exchange, [QUESTION, { ...reply, role: "assistant" }, ...results, QUESTION]);
  deepStrictEqual(turnAt(api, sent, 1), accepted);
}

const counts = new Map();
const count = (label) => counts.set(label, (counts.get(label) ?? 0) + 1);

async function record(kind, name, check) {
  try {
    const skipped = await check();
    count(`${kind}: ${skipped ? `skipped (${skipped})` : "match"}`);
  } catch (error) {
    console.log(`FAIL ${name} (${kind})\n${error.message}`);
    count(`${kind}: differ`);
    failures += 1;
  }
}

/** Returns whether anything in the file could be compared. */
async function replay(name) {
  const text = readFileSync(join(folder, name), "utf8");
  if (name.endsWith(".json")) return checkJson(text).then(() => true);
  const all = name.endsWith(".yaml") ? cassette(text) : chunks(text);
  for (const { skipped } of all) if (skipped) count(`skipped (${skipped})`);
  const exchanges = all.filter(({ api }) => api);
  for (const [index, exchange] of exchanges.entries()) {
    const [where, next] = [`${name} #${index + 1}`, exchanges[index + 1]];
    const outcome = await client.ask(exchange);
    await record(`${exchange.api} replies`, where, () => checkReply(exchange, outcome));
    if (outcome.reply && next?.request)
      await record(`${exchange.api} requests`, where, () => checkRequest(exchange, outcome.reply, next));
  }
  return exchanges.length > 0;
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}

if (process.argv.length !== 3) refuse("Usage: npm run replay -- FOLDER");
// npm runs a script in the package's root, wherever it was typed.
const folder = resolve(process.env.INIT_CWD ?? "", process.argv[2]);
if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) refuse(`${folder} is not a folder.`);
const names = readdirSync(folder, { recursive: true }).filter((name) =>
  /^[^/]*\.json$|\.yaml$|\.chunks\.txt$/.test(name),
);
if (names.length === 0)
  refuse(`${folder} holds no .json file, cassette or fixture. The top of scripts/replay.js gives the formats.`);

const client = await startClient();
let [passed, failed, failures] = [0, 0, 0];
for (const name of names.toSorted()) {
  const before = failures;
  const isCompared = await replay(name).catch((error) => {
    console.log(`FAIL ${name}\n${error.message}`);
    failures += 1;
  });
  if (failures > before) failed += 1;
  else if (isCompared) {
    console.log(`ok   ${name}`);
    passed += 1;
  }
}
client.close();
for (const label of [...counts.keys()].toSorted()) console.log(`${String(counts.get(label)).padStart(5)} ${label}`);
console.log(`${passed} of ${passed + failed} recordings are read as expected.`);
process.exitCode = failed > 0 ? 1 : passed > 0 ? 0 : 2;
