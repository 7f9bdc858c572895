import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPlanner } from "../../../actions/lib/agent/roles/planner.js";
import { call, ISSUE, lastWords, openingOf, runWith, scriptedAgent, TASK } from "../scripted-agent.js";

const PLAN = call("submit_plan", { summary: "Greet", tasks: [TASK] });
const REQUEST = { issue: ISSUE, commands: { setup: "npm ci", ci: "npm test" }, judge: async () => null };

test("tasks sent as a string are decoded", async () => {
  const script = [call("submit_plan", { summary: "Greet", tasks: JSON.stringify([TASK]) })];
  const { context } = await scriptedAgent("planner", script);
  expect((await runPlanner(context, REQUEST)).value.tasks).toMatchObject([TASK]);
});

test("the planner cannot write", async () => {
  const script = [call("write_file", { path: "b.txt", content: "" }), call("run", { command: "touch b.txt" }), PLAN];
  const { context, dir, requests } = await scriptedAgent("planner", script);
  await runPlanner(context, REQUEST);
  expect(lastWords(requests[2])).toMatch(/^DENIED/);
  expect(existsSync(join(dir, "b.txt"))).toBe(false);
});

test("a plan goes back with the judge's reason until it is taken", async () => {
  const { context, requests } = await scriptedAgent("planner", [PLAN]);
  const reasons = ["It has a cycle."];
  const outcome = await runPlanner(context, { ...REQUEST, judge: async () => reasons.pop() ?? null });
  expect(outcome.kind).toBe("submitted");
  expect(lastWords(requests[1])).toContain("It has a cycle.");
});

test("a plan that the judge never takes stops with the last reason", async () => {
  const { context, requests } = await scriptedAgent("planner", [PLAN]);
  const outcome = await runPlanner(context, { ...REQUEST, judge: async () => "It has a cycle." });
  expect(outcome).toEqual({ kind: "stopped", reason: expect.stringContaining("It has a cycle.") });
  expect(requests).toHaveLength(4);
});

test.each([
  ["![screen](https://example.com/a.png)", true],
  ['<img src="https://example.com/a.png">', true],
  ["<!-- ![screen](a.png) --> No picture!", false],
])("whether %s holds unread images: %s", async (body, told) => {
  const { context, requests } = await scriptedAgent("planner", [PLAN]);
  await runPlanner(context, { ...REQUEST, issue: { title: "Broken", body } });
  expect(openingOf(requests[0]).includes("which were not read")).toBe(told);
});

test("a large repository is shown as folders with counts", async () => {
  const { context, requests } = await scriptedAgent("planner", [PLAN]);
  const sources = Array.from({ length: 50_000 }, (_, index) => `pkg/p${index % 50}/file${index}.go`);
  context.repository.files = ["go.mod", ...sources];
  await runPlanner(context, REQUEST);
  expect(openingOf(requests[0])).toContain("go.mod\npkg/p0/ (1000 files)");
  expect(openingOf(requests[0]).length).toBeLessThan(3_000);
});

test("a replan shows the plan, the blocked task and what was tried", async () => {
  const criteria = TASK.acceptance_criteria.map((criterion) => ({ ...criterion, id: "greet.1" }));
  const run = runWith({
    tasks: [{ ...TASK, acceptance_criteria: criteria, status: "blocked", rejection: "Printed undefined" }],
    recent_rounds: [{ round: 1, task_id: "greet", accepted: false, summary: {}, suggestions: ["Parse argv first"] }],
  });
  const { context, requests } = await scriptedAgent("planner", [PLAN]);
  await runPlanner(context, { ...REQUEST, replan: { run, blocked: run.tasks[0], diff: "" } });
  const shown = ["Add no package", "greet (blocked)", criteria[0].command, "Printed undefined", "Parse argv first"];
  for (const words of [...shown, "inherit its work and its criteria"]) expect(openingOf(requests[0])).toContain(words);
});
