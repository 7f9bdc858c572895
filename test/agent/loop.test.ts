import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, execute, lastWords, report, scriptedAgent, together } from "./scripted-agent.js";

const READ = call("read_file", { path: "a.txt" });
const WRITE = '{"path":"b.txt","content":"two"}';

async function play(script, options) {
  const agent = await scriptedAgent("executor", script, options);
  return { ...agent, outcome: await execute(agent.context) };
}

describe("history", () => {
  test("only grows, keeps the reasoning, and answers every call in order", async () => {
    const mixed = together(READ, call("teleport", {}), call("run", { command: "rm a.txt" }), call("read_file", {}));
    const { requests, outcome } = await play([{ ...mixed, reasoning: "Look first." }, READ, report()]);

    expect(outcome.kind).toBe("submitted");
    expect(requests[2].messages.slice(0, requests[1].messages.length)).toEqual(requests[1].messages);
    const [, , assistant, ...answers] = requests[1].messages;
    expect(assistant.reasoning_content).toBe("Look first.");
    expect(answers.map((answer) => answer.tool_call_id)).toEqual(assistant.tool_calls.map(({ id }) => id));
    expect(answers.map(({ content }) => content)).toEqual([
      expect.stringContaining("one"),
      expect.stringMatching(/^INVALID_INPUT: No such tool.*read_file/),
      expect.stringMatching(/^DENIED/),
      expect.stringMatching(/^INVALID_INPUT.*path/s),
    ]);
  });

  test("a file keeps its comments, shows its invisible characters, and loses known secrets", async () => {
    const files = { "a.txt": "<!-- toc --> a\u202Eb sk-very-secret\n" };
    const { context, requests, events } = await scriptedAgent("executor", [READ, report()], { files });
    context.secrets.add("sk-very-secret");
    await execute(context);
    expect(lastWords(requests[1])).toContain("<!-- toc --> a<U+202E>b ***");
    expect(JSON.stringify(events)).not.toContain("sk-very-secret");
  });
});

describe("malformed replies", () => {
  test.each([
    ["arguments twice", "write_file", WRITE + WRITE],
    ["an extra wrapper", "write_file", `{"arguments":${WRITE}}`],
    ["a fence", "write_file", "```json\n" + WRITE + "\n```"],
    ["a missing brace", "write_file", WRITE.slice(0, -1)],
    ["markup in the name", "write_file</arg_value>", WRITE],
  ])("a call with %s runs, and is replayed well formed", async (_shape, name, args) => {
    const { dir, requests } = await play([call(name, args), report()]);
    expect(readFileSync(join(dir, "b.txt"), "utf8")).toBe("two");
    expect(requests[1].messages[2].tool_calls[0].function).toEqual({ name: "write_file", arguments: WRITE });
  });

  test("a cut-off call is not repaired or run, and the whole one before it is", async () => {
    const calls = together(call("write_file", WRITE), call("write_file", '{"path":"c.txt","content":"thr'));
    const { dir, requests } = await play([{ ...calls, finish: "length" }, report()]);
    expect([existsSync(join(dir, "b.txt")), existsSync(join(dir, "c.txt"))]).toEqual([true, false]);
    expect(lastWords(requests[1])).toContain("cut off");
  });

  test.each([
    [{ content: "<tool_call>submit_report<arg_key>execution_status</arg_key>" }, "real tool call"],
    [{ content: '<｜DSML｜invoke name="run">' }, "real tool call"],
    [{ content: "Next I will edit it:" }, "no tool call"],
    [{ reasoning: "Hmm", finish: "length" }, "length limit"],
  ])("%j is nudged three times, then stopped", async (reply, words) => {
    const { requests, outcome } = await play([reply]);
    expect(lastWords(requests[1])).toContain(words);
    expect(requests).toHaveLength(4);
    expect(outcome.kind).toBe("stopped");
  });

  test("nudges that work do not add up", async () => {
    const steps = [1, 2, 3, 4, 5].flatMap((step) => [{ content: "Next:" }, call("note", { text: `step ${step}` })]);
    expect((await play([...steps, report()])).outcome.kind).toBe("submitted");
  });
});

describe("submitting", () => {
  test("calls beside a submission run first", async () => {
    const { dir, outcome, requests } = await play([together(report(), call("write_file", WRITE))]);
    expect([outcome.kind, existsSync(join(dir, "b.txt")), requests.length]).toEqual(["submitted", true, 1]);
  });

  test.each([
    ["a call that failed", call("read_file", { path: "missing.txt" })],
    ["a different submission", report({ execution_status: "failed" })],
  ])("a submission beside %s is asked for again", async (_what, other) => {
    const { outcome } = await play([together(report(), other), report({ execution_status: "partial" })]);
    expect(outcome.value.execution_status).toBe("partial");
  });
});

describe("limits", () => {
  test("the third same call is warned, and the fourth ends the round", async () => {
    const { requests, outcome } = await play([READ]);
    expect(requests.map((request) => lastWords(request).includes("repeated"))).toEqual([false, false, false, true]);
    expect(outcome.reason).toContain("repeated the same call");
  });

  test("two calls in turn are a repeat too", async () => {
    const { outcome } = await play((index) => (index % 2 ? READ : call("run", { command: "ls" })));
    expect(outcome.reason).toContain("repeated the same call");
  });

  test("running the tests between different edits is no repeat", async () => {
    const edit = (content) => [call("write_file", { path: "a.txt", content }), call("run", { command: "false" })];
    const { requests, outcome } = await play([...["a", "b", "c", "d", "e"].flatMap(edit), report()]);
    expect(outcome.kind).toBe("submitted");
    expect(JSON.stringify(requests.at(-1).messages)).not.toContain("repeated");
  });

  test("max_calls ends the round, after a warning", async () => {
    const script = (index) => call("note", { text: `step ${index}` });
    const { requests, outcome } = await play(script, { settings: { max_calls: 10 } });
    expect(requests).toHaveLength(10);
    expect(lastWords(requests[4])).not.toContain("replies left");
    expect(lastWords(requests[9])).toContain("replies left: 1");
    expect(outcome.reason).toContain("agents.executor.max_calls");
  });

  test("what the observer throws ends the conversation before the call", async () => {
    const { context, requests } = await scriptedAgent("executor", [READ]);
    context.observer.beforeCall = () => {
      if (requests.length === 1) throw new Error("Out of budget");
    };
    await expect(execute(context)).rejects.toThrow("Out of budget");
    expect(requests).toHaveLength(1);
  });

  test("an abort stops the calls that are still to run", async () => {
    const script = [together(READ, call("write_file", WRITE))];
    const { context, dir } = await scriptedAgent("executor", script);
    const controller = new AbortController();
    context.observer.record = ({ type }) => type === "tool" && controller.abort(new Error("Cancelled"));
    await expect(execute({ ...context, signal: controller.signal })).rejects.toThrow("Cancelled");
    expect(existsSync(join(dir, "b.txt"))).toBe(false);
  });

  test("a provider's refusal is thrown", async () => {
    const refusal = { status: 401, body: { error: { message: "Bad key" } } };
    await expect(play([refusal])).rejects.toMatchObject({ code: "model_refused" });
  });
});
