import { describe, expect, it, onTestFinished } from "vitest";
import { startModel } from "../../demo/model-server.js";
import { OVERFLOW, REFUSALS, STREAMS } from "../model/provider-replies.js";
import { delta, events } from "../model/scripted.js";
import { localProject, stateOf } from "../support/local.js";
import { git, writeFiles } from "../support/repository.js";
import { call, fail, MENDED, opening, pass, plan, report, scriptedModel, task, write } from "../support/script.js";

const KEY = "sk-planted-0123456789";

const error = (status, code, message = "No.") => ({ status, body: { error: { code, message } } });
const DOWN = error(503, null, "Overloaded.");
const note = (text) => call("note", { text });
const lastSaid = (request) => request.messages.at(-1).content;
const requestsOf = ({ requests }, role) => requests.filter((request) => request.role === role);

/** A script that gives one answer a request, repeated requests included, and then the last again. */
function inTurn(...answers) {
  let asked = 0;
  return () => [answers[asked++] ?? answers.at(-1)];
}

function projectWith({ agents = {}, ...rest }) {
  const reviewer = { min_iterations: 1, ...agents.reviewer };
  return localProject({ ...rest, config: { sandbox: { mode: "none" }, agents: { ...agents, reviewer } } });
}

/** One `harness run` of an issue for each name, whose planner hears that name's answer. */
async function runEach(answers) {
  const names = Object.keys(answers);
  const nameIn = (request) => /Case (\S+)\./.exec(opening(request))[1];
  const project = await projectWith({ script: { planner: (request) => [answers[nameIn(request)]] } });
  writeFiles(project.dir, Object.fromEntries(names.map((name) => [`issues/${name}.md`, `# Case ${name}.\n`])));
  const result = await project.cli("run", ...names.map((name) => `issues/${name}.md`));
  const runs = Object.fromEntries(names.map((name) => [name, stateOf(project.dir, `runs/local-${name}.json`)]));
  return { ...result, runs, asked: requestsOf(project.model, "planner").map(nameIn) };
}

describe("a provider's errors", () => {
  it("are waited out when brief, and shrink a prompt that is too long", async () => {
    const stream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
    const begun = events(delta({ content: "Half a" }));
    const times = [];
    const timed = (status, headers) => (response) => {
      times.push(Date.now());
      response.writeHead(status, headers).end();
    };
    const brief = [
      [timed(429, { "retry-after": "1" }), timed(500), DOWN, error(529, "overloaded_error")],
      ["1302", "1303", "1305", "1312"].map((code) => error(429, code)),
      [
        error(400, "1234"),
        ...["network_error", "insufficient_system_resource", "aborted"].map((finish) => ({ finish })),
      ],
      [
        (response) => stream(response).end(begun),
        (response) => stream(response).write(begun, () => response.destroy()),
        error(200, "1305"),
      ],
    ].flatMap((faults, index) => [...faults, call("search", { pattern: `step ${index}` })]);
    const overflows = [
      error(400, "1261"),
      { finish: "model_context_window_exceeded" },
      error(400, "invalid_request_error", "This model's maximum context length is 131072 tokens."),
      error(400, "invalid_request_error", "prompt is too long: 210000 tokens"),
      { status: 400, body: { error: { code: 400, type: "exceed_context_size_error" } } },
    ].flatMap((overflow) => [
      { content: "Long. ".repeat(2000), ...call("read_file", { path: "ci.sh" }) },
      overflow,
      note(JSON.stringify(overflow)),
    ]);
    const project = await projectWith({
      agents: { reviewer: { idle_timeout_ms: 500 } },
      script: {
        planner: inTurn(...brief, plan()),
        reviewer: inTurn((response) => stream(response).write(begun), pass()),
        executor: inTurn(...overflows, write("greet.sh", MENDED), report()),
      },
    });
    const { code, run, output } = await project.run();

    expect(code, output).toBe(0);
    expect(run.attempt, output).toBe(1);
    const planner = requestsOf(project.model, "planner");
    expect(planner.map(({ turn }) => turn).join("")).toBe("00000111112222233334");
    expect(requestsOf(project.model, "reviewer")[1].turn).toBe(0);
    expect(JSON.stringify(project.model.requests)).not.toContain("Half a");
    expect(times[1] - times[0]).toBeGreaterThan(990);
    const isLong = requestsOf(project.model, "executor").map(({ body }) =>
      JSON.stringify(body).includes("Long. ".repeat(100)),
    );
    expect(isLong.slice(0, 15)).toEqual(Array(5).fill([false, true, false]).flat());
  });

  it("stop the run at the first refusal, and say what to change", async () => {
    const { code, runs, asked } = await runEach({
      key: error(401, null, "Authentication Fails"),
      balance: error(429, "1113", "余额不足"),
      filter: { content: "I", finish: "sensitive" },
      request: error(500, 500, "tools param requires --jinja flag"),
    });

    expect(code).toBe(1);
    expect(asked.toSorted()).toEqual(["balance", "filter", "key", "request"]);
    for (const run of Object.values(runs))
      expect(run).toMatchObject({ status: "waiting", error_code: "model_refused" });
    expect(runs.key.error).toMatch(/Authentication Fails.*agents\.planner\.api_key_env/);
    expect(runs.balance.error).toMatch(/余额不足.*Add credit/);
    expect(runs.filter.error).toContain("content filter");
    expect(runs.request.error).toMatch(/--jinja.*server's own settings/);
  });
});

it("malformed replies are repaired or asked for again, and never taken for an answer", async () => {
  const args = (path) => JSON.stringify({ path, content: path });
  const again = call("read_file", { path: "greet.sh" });
  const repaired = [
    call("write_file", args("twice") + args("twice")),
    call("write_file", `{"arguments":${args("wrapped")}}`),
    call("write_file", `\`\`\`json\n${args("fenced")}\n\`\`\``),
    call("write_file", args("unbalanced").slice(0, -1)),
    call("write_file</arg_value>", args("markup")),
  ];
  const refused = [
    [call("write_file", args("one") + args("other")), "not one JSON object"],
    [{ ...call("write_file", args("cut").slice(0, -2)), finish: "length" }, "cut off"],
    [{ content: "<tool_call>run<arg_key>command</arg_key><arg_value>touch leaked</arg_value>" }, "a real tool call"],
    [{ content: '<｜DSML｜invoke name="submit_report">' }, "a real tool call"],
    [{ content: "Next I will edit it:" }, "held no tool call"],
  ];
  const project = await projectWith({
    script: {
      planner: [[plan(JSON.stringify([task("T1")]))]],
      executor: [
        [again],
        [{ content: "Next I will edit it:" }],
        [...refused.map(([reply]) => reply), ...repaired, write("greet.sh", MENDED), report()],
      ],
    },
  });
  const { code, output } = await project.run();

  expect(code, output).toBe(0);
  const requests = requestsOf(project.model, "executor");
  expect(requests.slice(0, 9).map(({ turn }) => turn)).toEqual([0, 1, 2, 3, 0, 1, 2, 3, 0]);
  expect(lastSaid(requests[3])).toContain("you have repeated the same call");
  expect(requests.slice(9, 14).map(lastSaid)).toEqual(refused.map(([, answer]) => expect.stringContaining(answer)));
  const changed = git(project.dir, "diff", "--name-only", "main", "harness/local-greet").split("\n");
  expect(changed).toEqual(["fenced", "greet.sh", "markup", "twice", "unbalanced", "wrapped"]);
  expect(project.published("unbalanced")).toBe("unbalanced");
});

describe("a fallback", () => {
  const fallbackAt = ({ url }, fields = {}) => ({ base_url: url, model: "spare", api_key_env: "SPARE_KEY", ...fields });

  it("takes over in the middle of a conversation, and serves for the rest of the job", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 0 };
    const spare = await scriptedModel({
      executor: inTurn(
        ...[{ content: `The key is ${KEY}.`, ...report() }, write("greet.sh", `${MENDED}# Greets.\n`), report()].map(
          (reply) => ({ ...reply, usage }),
        ),
      ),
    });
    const free = { input: 0, output: 0 };
    const fallback = fallbackAt(spare, { context_tokens: 16_000, price: { input: 100, output: 0 } });
    const project = await projectWith({
      env: { SPARE_KEY: KEY },
      agents: { planner: { price: free }, executor: { price: free, fallback }, reviewer: { price: free } },
      script: {
        executor: inTurn(
          { content: "Long. ".repeat(10_000), ...note("Mind the newline.") },
          { reasoning: "One letter is wrong.", ...write("greet.sh", MENDED) },
          DOWN,
        ),
        reviewer: [[fail()], [pass()]],
      },
    });
    const { code, run, output } = await project.run();

    expect(code, output).toBe(0);
    expect(requestsOf(project.model, "executor")).toHaveLength(2 + 5);
    expect(spare.requests).toHaveLength(3);
    const [{ messages, headers }] = spare.requests;
    expect(headers.authorization).toBe(`Bearer ${KEY}`);
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "user", "assistant", "tool"]);
    expect(messages[2].content).toContain("Mind the newline.");
    expect(messages[3]).not.toHaveProperty("reasoning_content");
    expect(run.attempt).toBe(1);
    expect(run.usage.cost_usd).toBeCloseTo(0.3);
    expect(project.body()).toContain("its fallback, spare, took over");
    expect(output + git(project.dir, "log", "--patch", "harness-state")).not.toContain(KEY);
  });

  it("needs its key from the start, and pauses the queue when it is down too", async () => {
    const spare = await startModel(() => DOWN);
    onTestFinished(spare.close);
    const env = {};
    const project = await projectWith({
      env,
      agents: { planner: { fallback: fallbackAt(spare) }, executor: { max_retries: 0 } },
      script: { planner: () => [DOWN] },
    });

    const keyless = await project.cli("run", "issues/greet.md");
    expect(keyless.code).toBe(2);
    expect(keyless.output).toContain("SPARE_KEY is not set, and is needed by the planner's fallback");
    expect(project.model.requests).toEqual([]);

    env.SPARE_KEY = KEY;
    const { run } = await project.run();
    expect(run).toMatchObject({ status: "queued", error_code: "outage", attempt: 1 });
    expect(stateOf(project.dir, "active.json").outage.message).toMatch(/scripted-planner.*fallback, spare/);
    expect([requestsOf(project.model, "planner").length, spare.requests.length]).toEqual([5, 5]);
  });
});

describe("replies in each provider's own shape", () => {
  it("show in the next request", async () => {
    const replies = Object.values(STREAMS);
    const planner = inTurn(...replies, OVERFLOW, note("Shorter now."), plan());
    const project = await projectWith({ script: { planner } });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    const requests = requestsOf(project.model, "planner");
    for (const [index, { expected }] of replies.entries()) {
      const [reply, ...answers] = requests[index + 1].messages.slice(requests[index].messages.length);
      expect([reply.content, reply.reasoning_content ?? ""]).toEqual([expected.content, expected.reasoning]);
      const calls = reply.tool_calls ?? [];
      expect(calls.map((one) => one.function.name)).toEqual(expected.tool_calls.map(({ name }) => name));
      expect(answers.flatMap((answer) => answer.tool_call_id ?? [])).toEqual(calls.map(({ id }) => id));
      expect(answers.at(-1).content.includes("cut off")).toBe(expected.finish_reason === "length");
    }
    expect(requests[replies.length + 1].messages[2].content).toContain("Older messages were dropped");
  });

  it("stop the run when they are refusals", async () => {
    const refusals = Object.values(REFUSALS);
    const { runs, asked } = await runEach(Object.fromEntries(refusals.entries()));

    expect(asked).toHaveLength(refusals.length);
    expect(Object.values(runs).map(({ error_code }) => error_code)).toEqual(refusals.map(() => "model_refused"));
  });
});
