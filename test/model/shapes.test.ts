import { expect, test } from "vitest";
import { delta, events, scripted } from "./scripted.js";

const answer = (...chunks) => ({ status: 200, body: events(...chunks) });
const HELLO = answer(delta({ content: "Hello." }, "stop"));
const COUNTS = { prompt_tokens: 90, completion_tokens: 7 };

const named = (...chunks) => ({
  status: 200,
  headers: { "content-type": "text/event-stream" },
  body: chunks.map((chunk) => `event: ${chunk.type}\n${events(chunk)}`).join(""),
});
const start = (usage = {}) => ({ type: "message_start", message: { usage } });
const say = (text) => ({ type: "content_block_start", index: 0, content_block: { type: "text", text } });
const end = (usage = {}) => ({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage });

test.each([
  ["Mistral", { usage: { ...COUNTS, num_cached_tokens: 64 } }],
  ["Moonshot", { usage: { ...COUNTS, cached_tokens: 64 } }],
  ["Groq", { x_groq: { usage: { ...COUNTS, prompt_tokens_details: { cached_tokens: 64 } } } }],
])("reads the token counts where %s puts them", async (_, counts) => {
  const { ask } = await scripted([answer({ ...delta({ content: "Hello." }, "stop"), ...counts })]);
  expect(await ask()).toMatchObject({ spend: { ...COUNTS, cached_tokens: 64 } });
});

test.each([
  [5, { prompt_tokens: 5, cached_tokens: 0 }],
  [0, { prompt_tokens: 90, cached_tokens: 80 }],
])("believes a later count of 0 only beside a count of the input: %i", async (input_tokens, spend) => {
  const first = start({ input_tokens: 10, cache_read_input_tokens: 80 });
  const last = end({ input_tokens, cache_read_input_tokens: 0, output_tokens: 2 });
  const { ask } = await scripted([named(first, say("Hello."), last)], { api: "messages" });
  expect(await ask()).toMatchObject({ spend });
});

test("asks again when a second reply is spliced onto half of the first", async () => {
  const answers = [
    named(start(), say("Hel"), start(), say("Hi."), end()),
    named(start(), start(), say("Hello."), end()),
  ];
  expect(await (await scripted(answers, { api: "messages" })).ask()).toMatchObject({ content: "Hello." });
});

test("asks again when the provider rejects its own model's call", async () => {
  const error = { type: "invalid_request_error", code: "tool_use_failed", message: "The call fits no schema." };
  const { ask } = await scripted([{ status: 400, body: { error } }, answer({ error }), HELLO]);
  expect(await ask()).toMatchObject({ content: "Hello." });
});

test.each([
  [{ body: { path: "/v1" } }, "choices"],
  [{ body: "Welcome.", headers: { "content-type": "text/plain" } }, "text/plain"],
])("takes an answer that is neither a reply nor an error for no outage: %j", async (fields, words) => {
  const { ask } = await scripted([{ status: 200, ...fields }]);
  await expect(ask()).rejects.toMatchObject({ code: "model_refused", message: expect.stringContaining(words) });
});

test.each([
  [49, "stop"],
  [50, "length"],
])("sees from its %i tokens whether a completed response was cut off", async (output_tokens, finishReason) => {
  const response = { status: "completed", output: [], usage: { input_tokens: 9, output_tokens } };
  // The scripted server looks for `messages` in every request.
  const settings = { api: "responses", max_tokens: 50, extra_body: { messages: [] } };
  const { ask } = await scripted([named({ type: "response.completed", response })], settings);
  expect(await ask()).toMatchObject({ finishReason });
});

test.each([
  ["devstral-small", ["assistant", "tool", "assistant", "user"]],
  ["glm-4.7", ["assistant", "tool", "user"]],
])("follows a result with its images in an order that %s accepts", async (model, roles) => {
  const { ask, requests } = await scripted([HELLO], { model, images: true });
  const messages = [
    { role: "assistant", content: "", reasoning: "", toolCalls: [{ id: "a", name: "view", arguments: "{}" }] },
    { role: "tool", callId: "a", content: "logo.png", images: [{ mediaType: "image/png", data: "AAAA" }] },
  ];
  await ask({ messages });
  expect(requests[0].messages.map(({ role }) => role)).toEqual(roles);
});

test("sends reasoning that came among the content's parts back among them", async () => {
  const thinking = (text) => ({ type: "thinking", thinking: [{ type: "text", text }] });
  const pieces = [delta({ content: [thinking("Be ")] }), delta({ content: [thinking("brief.")] })];
  const { ask, requests } = await scripted([answer(...pieces, delta({ content: "Hi." }, "stop"))], {
    backend: "openai",
    model: "magistral",
  });
  await ask({ messages: [{ ...(await ask()), role: "assistant" }] });
  expect(requests[1].messages).toEqual([
    { role: "assistant", content: [thinking("Be brief."), { type: "text", text: "Hi." }] },
  ]);
});
