import OpenAI from "openai";
import { describe, expect, it, onTestFinished } from "vitest";
import { CallsUsedUp, startProxy } from "../../../actions/lib/agent/outside/proxy.js";
import { Secrets } from "../../../actions/lib/base/secrets.js";
import { KEY, scripted } from "../../model/scripted.js";

const messages = [{ role: "user", content: "Go." }];

async function proxied(answers, { maxCalls = 10, beforeCall = () => {} } = {}) {
  const { ask, requests } = await scripted(answers);
  const secrets = new Secrets();
  secrets.add(KEY);
  const replies = [];
  const record = (event) => event.type === "reply" && replies.push(event.reply);
  const observer = { beforeCall: () => beforeCall(replies), progress() {}, record };
  const signal = new AbortController().signal;
  const proxy = await startProxy({ model: { chat: ask }, observer, secrets, signal }, maxCalls);
  onTestFinished(proxy.close);
  const client = new OpenAI({ baseURL: proxy.url, apiKey: proxy.token, maxRetries: 0 });
  const create = (fields = {}) => client.chat.completions.create({ model: "another", messages, ...fields });
  const ended = new Promise((resolve) => proxy.signal.addEventListener("abort", () => resolve(proxy.signal.reason)));
  return { proxy, client, create, requests, replies, ended };
}

describe("the model proxy", () => {
  it.each([false, true])("gives a client a metered reply with no secret in it (streamed: %s)", async (stream) => {
    const usage = { prompt_tokens: 30, completion_tokens: 4 };
    const calls = [{ name: "run", args: { command: KEY } }];
    const { client, create, requests, replies } = await proxied([{ content: `It is ${KEY}.`, calls, usage }]);
    const streamed = { model: "another", messages, stream_options: { include_usage: true } };
    const completion = await (stream ? client.chat.completions.stream(streamed).finalChatCompletion() : create());

    expect(completion.choices[0].message).toMatchObject({
      content: "It is ***.",
      tool_calls: [{ function: { name: "run", arguments: '{"command":"***"}' } }],
    });
    expect(completion.usage).toMatchObject(usage);
    expect(replies).toMatchObject([{ spend: usage }]);
    expect(requests).toMatchObject([{ model: "glm-4.7", headers: { authorization: `Bearer ${KEY}` } }]);
  });

  it("refuses an image that is not in the request itself, or is no image", async () => {
    const { create, requests } = await proxied([]);
    const showing = (url) =>
      create({ messages: [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }] });

    await expect(showing("http://127.0.0.1/a.png")).rejects.toThrow("no `data:` URL");
    await expect(showing("data:image/png;base64,AAAA")).rejects.toThrow("no PNG");
    expect(requests).toEqual([]);
  });

  it("refuses a wrong token, another endpoint and a malformed request, and goes on serving", async () => {
    const { proxy, client, create, requests } = await proxied([{ content: "Done." }]);
    const stranger = client.withOptions({ apiKey: "wrong" });
    const headers = { authorization: `Bearer ${proxy.token}` };
    const post = (body) => fetch(`${proxy.url}/chat/completions`, { method: "POST", headers, body });

    await expect(stranger.chat.completions.create({ model: "m", messages })).rejects.toMatchObject({ status: 401 });
    await expect(client.models.list()).rejects.toMatchObject({ status: 404 });
    await expect(create({ messages: [{ role: "user", content: [{ type: "image_url" }] }] })).rejects.toThrow("text");
    expect((await post("{")).status).toBe(400);
    expect((await post(" ".repeat(33 * 2 ** 20))).status).toBe(413);
    expect(requests).toEqual([]);
    expect((await create()).choices[0].message.content).toBe("Done.");
  });

  it("retries a brief fault itself, and leaves an overflow to the client", async () => {
    const { create } = await proxied([{ status: 503 }, { status: 413 }]);
    await expect(create()).rejects.toMatchObject({ status: 400, code: "context_length_exceeded" });
  });

  it("ends with the provider's refusal", async () => {
    const { create, ended } = await proxied([{ status: 401 }]);
    create().catch(() => {});
    expect(await ended).toMatchObject({ code: "model_refused" });
  });

  const spent = new Error("Spent.");
  const budget = (replies) => {
    if (replies.length === 2) throw spent;
  };
  it.each([
    ["the budget", { beforeCall: budget }, spent],
    ["the number of calls", { maxCalls: 2 }, new CallsUsedUp()],
  ])("holds calls made side by side to %s", async (_, limits, reason) => {
    const { create, ended, requests } = await proxied([{ content: "Done." }], limits);
    for (let count = 0; count < 5; count++) create().catch(() => {});

    expect(await ended).toEqual(reason);
    expect(requests).toHaveLength(2);
  });

  it("serves nothing once it is closed", async () => {
    const { proxy, create } = await proxied([{ content: "Done." }]);
    await proxy.close();
    await expect(create()).rejects.toThrow("Connection error");
  });
});
