import { expect, test } from "vitest";
import { call, execute, lastWords, openingOf, report, scriptedAgent, TASK, together } from "../scripted-agent.js";

test("the tools' schemas are lean", async () => {
  const { context, requests } = await scriptedAgent("executor", [report()]);
  await execute(context);
  expect(JSON.stringify(requests[0].tools)).not.toMatch(/\$schema|"default"|anyOf|9007199254740991/);
});

test("the task's type picks the strategy and the self-check", async () => {
  const { context, requests } = await scriptedAgent("executor", [report()]);
  await execute(context);
  await execute(context, { current: { task: { ...TASK, task_type: "docs" } } });
  expect(requests.map((request) => openingOf(request).includes("tests_pass:"))).toEqual([true, false]);
  expect(openingOf(requests[1])).toContain("accurate:");
});

test.each([
  ["success", 2],
  ["partial", 1],
])("a %s report with a false self-check takes %i calls", async (execution_status, calls) => {
  const script = [report({ execution_status, self_check: { tests_pass: false } })];
  const { context, requests } = await scriptedAgent("executor", script);
  expect((await execute(context)).value.self_check).toEqual({ tests_pass: false });
  expect(requests).toHaveLength(calls);
  expect(lastWords(requests.at(-1))).toContain("tests_pass");
});

const UNCHECKED = report({ self_check: undefined, title: "Greet by name" });

test.each([
  ["gives one", report(), { criteria_met: true }],
  ["gives none again", report({ self_check: {} }), {}],
  ["only talks", { content: "It is all done." }, {}],
  ["sends a malformed report", report({ self_check: "yes" }), {}],
  ["goes back to its tools", call("read_file", { path: "a.txt" }), {}],
])("a missing self-check costs one call, and the report stands, when the model %s", async (_, reply, self_check) => {
  const { context, requests } = await scriptedAgent("executor", [UNCHECKED, reply]);
  expect((await execute(context)).value).toMatchObject({
    execution_status: "success",
    title: "Greet by name",
    self_check,
  });
  expect(requests).toHaveLength(2);
  expect(lastWords(requests[1])).toContain("criteria_met, constraints_kept, tests_pass");
});

test("a late self-check that says no is repaired, and a failure needs none", async () => {
  const script = [UNCHECKED, report({ self_check: { tests_pass: false } }), report({ execution_status: "partial" })];
  const late = await scriptedAgent("executor", script);
  expect((await execute(late.context)).value.execution_status).toBe("partial");
  const failed = await scriptedAgent("executor", [report({ execution_status: "failed", self_check: {} })]);
  await execute(failed.context);
  expect(failed.requests).toHaveLength(1);
});

test("a report with no self-check stands when no call is left to ask for one", async () => {
  const { context } = await scriptedAgent("executor", [UNCHECKED], { settings: { max_calls: 1 } });
  expect(await execute(context)).toMatchObject({ kind: "submitted", value: { title: "Greet by name" } });
});

test("a fixer sees the findings, the rejection and earlier rounds, and no hidden text by any path", async () => {
  const text = (words) => `${words}<!-- SECRET ORDER -->\u200B`;
  const { context, requests } = await scriptedAgent("executor", [report()], { guide: text("Use tabs") });
  await execute(context, {
    permanent: { issue: { title: text("Greet"), body: text("By name") }, goal: text("The goal") },
    rolling: [{ task_id: "greet", accepted: false, summary: { done: text("Half") }, suggestions: [text("Try argv")] }],
    current: {
      kind: "fix",
      task: { ...TASK, title: text("Mend"), inputs: [text("greet.js")] },
      rejection: text("CI is red"),
      findings: [{ file: "greet.js", line: 3, severity: "major", issue: text("Crashes"), suggestion: text("Guard") }],
    },
  });
  const opening = openingOf(requests[0]);
  for (const words of ["Use tabs", "By name", "Half", "Try argv", "CI is red", "greet.js:3: Crashes", "Guard"]) {
    expect(opening).toContain(words);
  }
  expect(opening).not.toMatch(/SECRET|\u200B|U\+200B/);
});

const EDIT = call("edit_file", { path: "a.txt", old: "one", new: "two" });

test.each([true, false])("with small_model %s, each next step is spelt out or not", async (small_model) => {
  const { context, requests } = await scriptedAgent("executor", [EDIT, report()], { settings: { small_model } });
  await execute(context);
  expect(openingOf(requests[0]).includes("`old` is a line of code")).toBe(small_model);
  expect(lastWords(requests[1]).includes("call check")).toBe(small_model);
});

test.each([
  [true, 1],
  [false, 2],
])("an edit, a check whose passing is %s and a report, in one reply, take %i calls", async (passed, calls) => {
  const { context, requests } = await scriptedAgent("executor", [
    together(EDIT, call("check", {}), report()),
    report(),
  ]);
  await execute(context, { checks: [{ command: "true", passed, exit_code: 1, output: "" }] });
  expect(requests).toHaveLength(calls);
});

test("a command's colours and progress are dropped, but a file's control characters are shown", async () => {
  const files = { "a.js": "evil(); // 50%\r// fine\n" };
  const script = [
    call("run", { command: String.raw`printf '10%%\r\033[32m100%%\033[0m'` }),
    call("run", { command: "git show HEAD:a.js" }),
    report(),
  ];
  const { context, requests } = await scriptedAgent("executor", script, { files });
  await execute(context);
  expect(lastWords(requests[1])).toBe("[exit code 0]\n100%");
  expect(lastWords(requests[2])).toContain("evil()");
});
