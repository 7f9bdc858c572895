/**
 * Stand-ins for hosted providers, which refuse what the real ones are documented to refuse. Each signs its reasoning,
 * and wants it back. They follow the vendors' docs, and have not been compared with the services.
 */
import { deepStrictEqual, ok } from "node:assert";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { ROLE_BY_TOOL } from "../../demo/model-server.js";
import { responderFor } from "./script.js";

export const STRICT_KEY = "strict-key-0123456789";
/** It holds the key, so that redacting a reply before it goes back would break its signature. */
const THOUGHT = `I will not repeat ${STRICT_KEY}.`;

const sign = (...data) => createHash("sha256").update(JSON.stringify(data)).digest("base64");
const tokensIn = (data) => Math.ceil(JSON.stringify(data).length / 4);
const only = (body, fields) =>
  deepStrictEqual(
    Object.keys(body).filter((field) => !fields.split(" ").includes(field)),
    [],
  );
const ofType = (items, type) => items.filter((item) => item.type === type);
const isShortened = (body) => JSON.stringify(body).includes("Older messages were dropped");

const messages = {
  path: "/v1/messages",
  check(body, headers) {
    ok(
      headers["x-api-key"] === STRICT_KEY && headers["anthropic-version"] && body.max_tokens,
      "a required part is missing",
    );
    only(body, "model max_tokens system tools messages stream cache_control thinking output_config");
    ok(body.tools.every((tool) => tool.input_schema.type === "object"));
    for (const [index, { role, content }] of body.messages.entries()) {
      ok(role === (index % 2 === 0 ? "user" : "assistant"), "roles must alternate");
      ok(content.length > 0 && ofType(content, "text").every(({ text }) => text.trim()), "a text is empty");
      if (role === "user") continue;
      const ids = ofType(content, "tool_use").map(({ id }) => id);
      deepStrictEqual(
        body.messages[index + 1].content.slice(0, ids.length).map((block) => block.tool_use_id),
        ids,
      );
      const [thinking] = ofType(content, "thinking");
      ok(thinking || isShortened(body) || !ids[0]?.startsWith("toolu"), "a thinking block is missing");
      if (thinking)
        ok(thinking.signature === sign(body.messages.slice(0, index), thinking.thinking), "invalid signature");
    }
  },
  toolNames: (body) => body.tools.map(({ name }) => name),
  events(body, calls, earlier) {
    const prompt = (request, length) =>
      JSON.stringify([request.tools, request.system, request.messages.slice(0, length)]);
    const hit = earlier.findLast(
      (other) => other.cache_control && prompt(other) === prompt(body, other.messages.length),
    );
    const [total, cached] = [tokensIn(prompt(body)), hit && body.cache_control ? tokensIn(prompt(hit)) : 0];
    const fresh = body.cache_control
      ? { input_tokens: 0, cache_creation_input_tokens: total - cached }
      : { input_tokens: total };
    const block = (index, start, ...deltas) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    return [
      {
        type: "message_start",
        message: {
          model: body.model,
          content: [],
          usage: { ...fresh, cache_read_input_tokens: cached, output_tokens: 1 },
        },
      },
      { type: "ping" },
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: THOUGHT },
        { type: "signature_delta", signature: sign(body.messages, THOUGHT) },
      ),
      ...calls.flatMap(({ id, name, args }, index) =>
        block(
          index + 1,
          { type: "tool_use", id: `toolu_${id}`, name, input: {} },
          ...[args.slice(0, 5), args.slice(5)].map((partial_json) => ({ type: "input_json_delta", partial_json })),
        ),
      ),
      {
        type: "message_delta",
        delta: { stop_reason: "tool_use" },
        usage: { input_tokens: null, output_tokens: tokensIn(calls) },
      },
      { type: "message_stop" },
    ];
  },
};

const responses = {
  path: "/v1/responses",
  check(body, headers) {
    ok(headers.authorization === `Bearer ${STRICT_KEY}` && body.store === false && body.reasoning.effort !== "none");
    only(body, "model max_output_tokens store instructions tools input stream reasoning include");
    ok(body.tools.every((tool) => tool.name && tool.strict === false));
    const idsOf = (type) => ofType(body.input, type).map((item) => item.call_id);
    deepStrictEqual(idsOf("function_call_output"), idsOf("function_call"));
    for (const [index, item] of body.input.entries()) {
      const isFirstCall = item.type === "function_call" && item.id?.endsWith("_0");
      if (isFirstCall) ok(body.input[index - 1].encrypted_content === sign(item.id), "a call lacks its reasoning");
      if (item.type === "reasoning") ok(body.input[index + 1]?.id, "reasoning lacks the item that followed it");
    }
  },
  toolNames: (body) => body.tools.map(({ name }) => name),
  events(body, calls) {
    const items = calls.map(({ id, name, args }) => ({
      type: "function_call",
      id: `fc_${id}`,
      call_id: `call_${id}`,
      name,
      arguments: args,
    }));
    const output = [
      { type: "reasoning", id: `rs_${calls[0].id}`, summary: [], encrypted_content: sign(items[0].id) },
      ...items,
    ];
    const usage = { input_tokens: tokensIn(body), output_tokens: tokensIn(calls) };
    return [
      ...output.flatMap((item) => [
        { type: "response.output_item.added", item: { ...item, encrypted_content: "partial" } },
        { type: "response.output_item.done", item },
      ]),
      { type: "response.completed", response: { model: body.model, status: "completed", output, usage } },
    ];
  },
};

const gemini = {
  path: "/v1/chat/completions",
  check(body, headers) {
    ok(headers.authorization === `Bearer ${STRICT_KEY}`);
    only(body, "model max_tokens stream stream_options tools messages reasoning_effort");
    for (const [first] of body.messages.map((message) => message.tool_calls).filter(Boolean)) {
      const signatures = [sign(first.id), "skip_thought_signature_validator"];
      ok(signatures.includes(first.extra_content?.google.thought_signature), "a call lacks its thought signature");
    }
  },
  toolNames: (body) => body.tools.map((tool) => tool.function.name),
  events(body, calls) {
    const tool_calls = calls.map(({ id, name, args }, index) => ({
      ...{ id, function: { name, arguments: args } },
      ...(index === 0 && { extra_content: { google: { thought_signature: sign(id) } } }),
    }));
    const usage = { prompt_tokens: tokensIn(body), completion_tokens: 10, total_tokens: tokensIn(body) + 100 };
    return [{ model: body.model, choices: [{ delta: { tool_calls }, finish_reason: "stop" }], usage }];
  },
};

const STRICT = {
  claude: { ...messages, settings: { backend: "claude", api: "messages", model: "claude-sonnet-4-6" } },
  openai: { ...responses, settings: { backend: "openai", api: "responses", model: "gpt-5.4" } },
  gemini: { ...gemini, settings: { backend: "gemini", model: "gemini-3.5-flash" } },
};

/** It plays a script as `scriptedModel` does. `settings` points a role at it, and `refusals` lists its 400s. */
export async function strictProvider(name, script = {}) {
  const provider = STRICT[name];
  const respond = responderFor(script);
  const [bodies, refusals, turns] = [[], [], new Map()];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    try {
      ok(request.url === provider.path, `there is no ${request.url}`);
      provider.check(body, request.headers);
    } catch (error) {
      refusals.push(error.message);
      return response
        .writeHead(400)
        .end(JSON.stringify({ error: { type: "invalid_request_error", message: error.message } }));
    }
    const names = provider.toolNames(body);
    const role = names.map((tool) => ROLE_BY_TOOL[tool]).find(Boolean);
    const isOpening =
      !isShortened(body) && !/"(assistant|function_call)"/.test(JSON.stringify(body.messages ?? body.input));
    turns.set(role, isOpening ? 0 : (turns.get(role) ?? 0) + 1);
    const reply = await respond({
      role,
      turn: turns.get(role),
      tools: names.map((tool) => ({ function: { name: tool } })),
    });
    const calls = reply.calls.map(({ name, args }, index) => ({
      id: `${bodies.length}_${index}`,
      name,
      args: JSON.stringify(args),
    }));
    const events = provider.events(body, calls, bodies);
    bodies.push(body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;
  return {
    bodies,
    refusals,
    settings: { ...provider.settings, base_url, api_key_env: "STRICT_KEY", price: undefined },
  };
}
