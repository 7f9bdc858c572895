import { expect, test } from "vitest";
import { bytesOf } from "../../actions/lib/model/chat.js";
import { call, execute, lastWords, openingOf, report, scriptedAgent } from "./scripted-agent.js";

const OVERFLOW = { status: 400, body: { error: { message: "This model's maximum context length is 8192 tokens" } } };
const SMALL = { context_tokens: 8_000, max_tokens: 1_000 };
const print = (index, width) => call("run", { command: `printf '%0${width}d' ${index}` });

function expectWholeTurns({ messages }) {
  const asked = messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id);
  expect(messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(asked);
}

test("a long conversation stays within the context, with its opening, constraints and notes", async () => {
  const constraints = ['Keep the <!-- toc --> marker & "quotes" ⚠️', "Use ```js fences"];
  const steps = Array.from({ length: 30 }, (_, index) => print(index, 2_000));
  const script = [call("note", { text: "Chose a Map" }), ...steps, report()];
  const { context, requests, events } = await scriptedAgent("executor", script, { settings: SMALL });

  expect((await execute(context, { permanent: { constraints } })).kind).toBe("submitted");
  for (const request of requests) {
    expect(JSON.stringify(request.body).length / 4).toBeLessThan(context.model.promptTokens);
    expect(request.messages.slice(0, 2)).toEqual(requests[0].messages);
    for (const constraint of constraints) expect(openingOf(request)).toContain(constraint);
    expectWholeTurns(request);
  }
  expect(requests.at(-1).messages[2].content).toContain("Chose a Map");
  expect(lastWords(requests.at(-1))).toContain("00029");
  expect(events.filter(({ type }) => type === "compacted").length).toBeLessThan(steps.length / 3);
});

test("one result that is larger than the room is shortened, not lost", async () => {
  const settings = { ...SMALL, context_tokens: 6_000 };
  const { context, requests } = await scriptedAgent("executor", [print(7, 15_500), report()], { settings });
  await execute(context);
  expect(lastWords(requests[1])).toMatch(/characters cut.*0007/s);
});

test("an overflow error shrinks the history and asks again", async () => {
  const script = [...[1, 2, 3, 4].map((index) => print(index, 3_000)), OVERFLOW, report()];
  const { context, requests } = await scriptedAgent("executor", script);
  expect((await execute(context)).kind).toBe("submitted");
  expect(requests[5].wire.length).toBeLessThan(requests[4].wire.length - 6_000);
  expect(requests[5].messages.slice(0, 2)).toEqual(requests[0].messages);
  expectWholeTurns(requests[5]);
});

test("an overflow that no compaction cures is too_large", async () => {
  const { context } = await scriptedAgent("executor", [print(1, 3_000), print(2, 3_000), OVERFLOW]);
  await expect(execute(context)).rejects.toMatchObject({ code: "too_large" });
});

test("an opening that cannot fit is too_large before any call", async () => {
  const { context, requests } = await scriptedAgent("executor", [report()], { settings: SMALL });
  const issue = { title: "Long", body: "word ".repeat(13_000) };
  await expect(execute(context, { permanent: { issue } })).rejects.toMatchObject({ code: "too_large" });
  expect(requests).toEqual([]);
});

test("old tool output goes first, and the calls and the latest output stay", async () => {
  const steps = Array.from({ length: 8 }, (_, index) => print(index, 2_000));
  const { context, requests } = await scriptedAgent("executor", [...steps, report()], { settings: SMALL });
  await execute(context);
  const results = requests.at(-1).messages.filter(({ role }) => role === "tool");
  expect(results).toHaveLength(steps.length);
  expect(results[0].content).toMatch(/^\[Dropped to save room\] \[exit code 0\]/);
  expect(results.at(-1).content.length).toBeGreaterThan(2_000);
});

test("turns that must go too are kept as a summary", async () => {
  const first = { ...call("run", { command: "echo no such table; false" }), content: "I suspect the cache." };
  const steps = Array.from({ length: 12 }, (_, index) =>
    call("write_file", { path: `f${index}`, content: "x".repeat(2_000) }),
  );
  const { context, requests } = await scriptedAgent("executor", [first, ...steps, report()], { settings: SMALL });
  await execute(context);
  const { messages } = requests.at(-1);
  expect(messages[2].content).toMatch(/You said: I suspect the cache\.\nrun .* -> \[exit code 1\] … no such table/);
  expect(JSON.stringify(messages.slice(3))).not.toContain("suspect");
});

test("a message's echo is not counted, but a tool's parameter of that name is", () => {
  const tool = { parameters: { properties: { role: { type: "string" }, echo: { type: "boolean" } } } };
  expect(bytesOf(tool)).toBe(JSON.stringify(tool).length);
  expect(bytesOf({ role: "assistant", echo: { parts: [] } })).toBe(bytesOf({ role: "assistant" }));
});
