import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { delta, events, KEY, scripted } from "./scripted.js";

const OK = { content: "Done." };
const LOCAL = { backend: "openai", model: "qwen3" };
const error = (status, code, message = "No.") => ({ status, body: { error: { code, message } } });
const hang = (text) => (response) => response.writeHead(200, { "content-type": "text/event-stream" }).write(text);
const forEver = (chunk) => (response) => {
  hang("")(response);
  const timer = setInterval(() => response.write(events(chunk)), 20);
  response.on("close", () => clearInterval(timer));
};
const assistant = (fields) => ({ role: "assistant", content: "", reasoning: "", toolCalls: [], ...fields });

describe("the request", () => {
  test("holds only safe fields, and replays reasoning and calls", async () => {
    const { ask, requests } = await scripted([OK]);
    const toolCalls = [
      { id: "a", name: "run", arguments: '{ "command": "ls" }' },
      { id: "b", name: "run", arguments: '{"comm' },
    ];
    const tools = [{ name: "submit_report", description: "Ends.", parameters: { type: "object" } }];
    await ask({ messages: [assistant({ reasoning: " Hm.\n", toolCalls }), assistant({})], tools });

    const [{ body, headers, role, turn }] = requests;
    expect([role, turn, headers.authorization]).toEqual(["executor", 2, `Bearer ${KEY}`]);
    expect(body).toEqual({
      model: "glm-4.7",
      max_tokens: 32_000,
      stream: true,
      stream_options: { include_usage: true },
      thinking: { type: "enabled", clear_thinking: false },
      tool_stream: true,
      tools: [{ type: "function", function: tools[0] }],
      messages: [
        {
          role: "assistant",
          content: "",
          reasoning_content: " Hm.\n",
          tool_calls: [
            { id: "a", type: "function", function: { name: "run", arguments: '{ "command": "ls" }' } },
            { id: "b", type: "function", function: { name: "run", arguments: "{}" } },
          ],
        },
        { role: "assistant", content: "" },
      ],
    });
  });

  test("gives DeepSeek a reasoning field even when it is empty", async () => {
    const { ask, requests } = await scripted([OK], { backend: "deepseek" });
    await ask({ messages: [assistant({})] });
    expect(requests[0].messages[0].reasoning_content).toBe("");
  });

  test("takes fields and headers from the config", async () => {
    const settings = { extra_body: { top_p: 0.5, thinking: null }, extra_headers: { "X-Team": "a" } };
    const { ask, requests } = await scripted([OK], settings);
    await ask();
    expect(requests[0]).toMatchObject({ body: { top_p: 0.5 }, headers: { "x-team": "a" } });
    expect(requests[0].body).not.toHaveProperty("thinking");
  });

  test("to Azure, through a proxy unless NO_PROXY names the host, has its key, version and field names", async () => {
    const seen = [];
    const proxy = createServer(async (request, response) => {
      seen.push([request.url, request.headers["api-key"], Object.keys(await json(request))]);
      response.end(events(delta({ content: "Relayed." }, "stop")));
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close().closeAllConnections());
    const { server } = await scripted([OK]);
    const url = (path) => `${new URL(server.url).origin}/openai/deployments/ours${path}?api-version=2026-01-01`;
    const { ask } = await scripted([], { ...LOCAL, base_url: url(""), api_key_env: "GLM_API_KEY" });

    vi.stubEnv("http_proxy", `http://127.0.0.1:${proxy.address().port}`);
    vi.stubEnv("no_proxy", "example.com");
    expect(await ask()).toMatchObject({ content: "Relayed." });
    expect(seen).toEqual([[url("/chat/completions"), KEY, expect.arrayContaining(["max_completion_tokens"])]]);
    vi.stubEnv("no_proxy", "127.0.0.1");
    expect(await ask()).toMatchObject(OK);
  });

  test("to OpenRouter asks for effort and for Claude's cache, and gives its reasoning details back whole", async () => {
    const piece = (fields) => delta({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const body = events(
      piece({ text: "So " }),
      piece({ text: "be it." }),
      piece({ signature: "s" }),
      delta(OK, "stop"),
    );
    const settings = { backend: "openrouter", model: "anthropic/claude-sonnet-4.6", api_key_env: "GLM_API_KEY" };
    const { ask, requests } = await scripted([{ status: 200, body }], { ...settings, reasoning_effort: "high" });
    await ask({ messages: [assistant(await ask())] });
    expect(requests[1].body).toMatchObject({
      reasoning: { effort: "high" },
      cache_control: { type: "ephemeral" },
      messages: [{ reasoning_details: [{ text: "So be it.", signature: "s" }] }],
    });
  });

  test("takes nothing from OPENAI_* variables", async () => {
    const other = await scripted([OK]);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("OPENAI_BASE_URL", other.server.url);
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "ambient");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Extra: ambient");
    const { ask, requests } = await scripted([OK], LOCAL);
    await ask();
    expect(JSON.stringify(requests[0].headers)).not.toMatch(/ambient|authorization/);
  });
});

describe("the reply", () => {
  test("is put together from its fragments, and priced", async () => {
    const text = { content: "Voilà 🎉 and some more", reasoning: "First this,\nthen that." };
    const usage = { prompt_tokens: 3e6, completion_tokens: 1e6, prompt_tokens_details: { cached_tokens: 2e6 } };
    const { ask } = await scripted([{ ...text, usage, calls: [{ name: "run", args: { command: "make test" } }] }]);
    let beats = 0;
    const reply = await ask({ onProgress: () => beats++ });
    expect(reply).toMatchObject({ ...text, toolCalls: [{ name: "run", arguments: '{"command":"make test"}' }] });
    expect(reply.spend.cost_usd).toBeCloseTo(0.6 + 2 * 0.11 + 2.2);
    expect(beats).toBeGreaterThan(5);
  });

  test("is priced as the model that it names, unless the config gives a price", async () => {
    const chunk = { ...delta({}, "stop"), model: "glm-5.2", usage: { prompt_tokens: 1e6, completion_tokens: 0 } };
    const answer = { status: 200, body: events(chunk) };
    expect(await (await scripted([answer])).ask()).toMatchObject({ model: "glm-5.2", spend: { cost_usd: 1.4 } });
    const { ask } = await scripted([answer], { price: { input: 7, output: 9 } });
    expect((await ask()).spend.cost_usd).toBe(7);
  });

  test("with no usage and no price counts estimated, unpriced tokens", async () => {
    const { ask } = await scripted([{ status: 200, body: events(delta({ content: "x".repeat(400) }, "stop")) }], LOCAL);
    const { spend } = await ask();
    expect(spend).toMatchObject({ completion_tokens: 100, cost_usd: 0, unpriced_tokens: spend.prompt_tokens + 100 });
    expect(spend.prompt_tokens).toBeGreaterThan(0);
  });

  test("never has a blank or repeated call id", async () => {
    const calls = ["", "old", "new", "new"].map((id) => ({ id, name: "run" }));
    const { ask } = await scripted([{ calls }]);
    const reply = await ask({ messages: [assistant({ toolCalls: [{ id: "old", name: "run", arguments: "{}" }] })] });
    expect(new Set(["", "old", ...reply.toolCalls.map(({ id }) => id)]).size).toBe(6);
  });

  test("may come whole, from a server that does not stream", async () => {
    const tool_calls = ["a", "b"].map((name) => ({ function: { name, arguments: { n: 1 } } }));
    const body = { choices: [{ message: { content: null, tool_calls }, finish_reason: "tool_calls" }] };
    const { toolCalls } = await (await scripted([{ status: 200, body }])).ask();
    expect(toolCalls.map((call) => call.name + call.arguments)).toEqual(['a{"n":1}', 'b{"n":1}']);
  });

  test("needs no finish reason if whole calls are followed by [DONE]", async () => {
    const tool_calls = [{ index: 0, id: "a", function: { name: "run", arguments: "{}" } }];
    const { ask, requests } = await scripted([
      { status: 200, body: `${events(delta({ tool_calls }))}data: [DONE]\n\n` },
    ]);
    expect([(await ask()).toolCalls.length, requests.length]).toEqual([1, 1]);
  });

  test("that never ends is given up at its deadline", async () => {
    const { ask } = await scripted([forEver(delta({ content: "and " }))], { timeout_ms: 100 });
    await expect(ask()).rejects.toThrow("not finished in 100 ms");
  });

  test("is kept when the server holds the connection open after it", async () => {
    const { ask, requests } = await scripted([hang(events(delta(OK, "stop")))]);
    expect(await ask()).toMatchObject(OK);
    expect(requests).toHaveLength(1);
  });
});

describe("errors", () => {
  test.each([
    ...["1304", "1308", "1311", "1313", "1321"].map((code) => [error(429, code), "Add credit"]),
    [error(429, "insufficient_quota"), "Add credit"],
    [error(429, "project_spend_limit_exceeded"), "Add credit"],
    [error(402, null), "Add credit"],
    [error(200, "1113"), "https://open.bigmodel.cn/api/coding/paas/v4"],
    [error(400, null, "Invalid 'input[3].call_id': string too long."), "call_id"],
    [{ status: 200, body: events(delta({ tool_calls: [{ function: { arguments: 42 } }] })) }, "function.arguments"],
    [{ status: 200, body: events({ type: "message_start" }) }, "agents.executor.api"],
    [error(401, "1000"), "https://api.z.ai/api/paas/v4"],
    [{ status: 400, body: [{ error: { code: 400, message: "API key not valid." } }] }, "GLM_API_KEY"],
    [
      error(400, null, "max_tokens is too large: 32000. This model supports at most 16384 completion tokens"),
      "max_tokens",
    ],
    [{ status: 200, body: events(delta({ content: 7 })) }, "choices[0].delta.content"],
    [{ status: 200, body: events({ error: { code: "1301" } }) }, "content filter"],
    [error(400, "invalid_request_error", "Content Exists Risk"), "content filter"],
    [{ finish: "sensitive" }, "content filter"],
    [error(401, null), "GLM_API_KEY"],
    [error(400, "1214", "timeout is not a field"), "timeout is not a field"],
    [error(500, 500, "tools param requires --jinja flag"), "--jinja"],
    [{ status: 422, body: { detail: "bad field" } }, "bad field"],
    [{ status: 404 }, "base_url"],
    [{ status: 307, headers: { location: "/elsewhere" } }, "base_url"],
    [{ status: 200, headers: { "content-type": "text/html" }, body: "<html>" }, "web page"],
  ])("%j stops at once", async (answer, advice) => {
    const { ask, requests } = await scripted([answer]);
    await expect(ask()).rejects.toMatchObject({ code: "model_refused", message: expect.stringContaining(advice) });
    expect(requests).toHaveLength(1);
  });

  test.each([
    ...["1302", "1303", "1305", "1312", null].map((code) => error(429, code)),
    error(400, "1234"),
    error(529, null),
    error(429, "rate_limit_error", "This request would exceed the rate limit of 9 input tokens per minute."),
    error(429, null, "Rate limit reached on tokens per min: Limit 30000, Used 29000, Requested 4000."),
    forEver(delta({})),
    forEver(delta({ tool_calls: [{ index: 0, id: "a", function: { name: "run", arguments: "" } }] })),
    forEver(delta({ reasoning_details: [{ type: "reasoning.text", text: "" }] })),
    { status: 502, body: "<html>Bad gateway</html>" },
    ...["network_error", "insufficient_system_resource", "aborted"].map((finish) => ({ content: "Half", finish })),
    { status: 200, body: events(delta({ content: "Half" })) },
    { status: 200, body: "data: {broken\n\n" },
    (response) => response.destroy(),
    hang(events(delta({ content: "Half" }))),
    () => {},
  ])("brief fault %# is asked again", async (answer) => {
    const { ask } = await scripted([answer, OK], { idle_timeout_ms: 500 });
    expect(await ask()).toMatchObject(OK);
  });

  test.each([
    error(400, "1261"),
    error(400, "invalid_request_error", "This model's maximum context length is 9 tokens"),
    error(400, null, "prompt is too long: 9 tokens"),
    { status: 400, body: { message: "maximum context length exceeded" } },
    { finish: "model_context_window_exceeded" },
    error(400, null, "tokens in request more than max tokens allowed"),
    error(400, 400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
    error(400, null, "This model's maximum prompt length is 8 but the request contains 9 tokens."),
    error(400, null, "The conversation is too long for this model"),
    error(400, null, "Total tokens of image and text exceed max message tokens."),
    error(400, null, "输入内容过长"),
    { status: 400, body: { detail: "Prompt has 9 tokens, but the limit is 8" } },
    error(429, null, "Tokens per minute limit exceeded: this request needs 45,000 tokens and your limit is 30000"),
    error(400, null, "Input is too long for requested model."),
    error(400, null, "Please reduce the length of the messages or completion."),
    error(429, "rate_limit_exceeded", "Request too large for gpt-5.4 on tokens per min (TPM): Limit 8, Requested 9."),
  ])("%j asks for a shorter prompt", async (answer) => {
    expect(await (await scripted([answer])).ask()).toMatchObject({ kind: "overflow" });
  });

  test("a request whose image is refused is sent again without it", async () => {
    const { ask, requests } = await scripted([error(400, null, "Could not process image"), OK], { images: true });
    await ask({ messages: [{ role: "user", content: "Look.", images: [{ mediaType: "image/png", data: "AAAA" }] }] });
    expect(requests.map(({ wire }) => wire.includes("AAAA"))).toEqual([true, false]);
  });

  test("a provider that stays down is given up after five attempts", async () => {
    const { ask, requests } = await scripted([error(503, null, "Busy")]);
    await expect(ask()).rejects.toMatchObject({ code: "provider_down", message: expect.stringContaining("Busy") });
    expect(requests).toHaveLength(5);
  });

  test("a server that is not running is named with the reason", async () => {
    const { ask, server } = await scripted([OK]);
    await server.close();
    await expect(ask()).rejects.toThrow(/127\.0\.0\.1.*ECONNREFUSED/);
  });

  test("retry-after is waited for, unless it is too long", async () => {
    const after = (value) => ({ ...error(429, null), headers: { "retry-after": value } });
    const brief = await scripted([after("60"), OK]);
    await expect(brief.ask({ signal: AbortSignal.timeout(300) })).rejects.toMatchObject({ name: "TimeoutError" });
    const long = await scripted([after(new Date(Date.now() + 3_600_000).toUTCString()), OK]);
    await expect(long.ask()).rejects.toMatchObject({ code: "provider_down" });
  });

  test("an abort in mid-stream throws its reason", async () => {
    const { ask } = await scripted([hang(events(delta({ content: "Half" })))]);
    const controller = new AbortController();
    const reason = new Error("Cancelled");
    await expect(ask({ signal: controller.signal, onProgress: () => controller.abort(reason) })).rejects.toBe(reason);
  });

  test("an attempt that broke off is paid for", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 5 };
    const { ask } = await scripted([{ finish: "aborted", usage }, { usage }]);
    expect((await ask()).spend).toMatchObject({ prompt_tokens: 20, completion_tokens: 10 });
  });

  test("a reply past the size limit is refused", async () => {
    const { ask } = await scripted([{ status: 200, body: " ".repeat(65 * 2 ** 20) }]);
    await expect(ask()).rejects.toThrow("64 MiB");
  });

  test("a key that the server echoes is not repeated", async () => {
    const { ask } = await scripted([error(401, null, `Bad key ${KEY}`)]);
    await expect(ask()).rejects.toThrow("Bad key ***");
  });
});
