import { expect, it } from "vitest";
import { localProject, stateOf } from "../support/local.js";
import { writeFiles } from "../support/repository.js";
import { call, configFor, fail, MENDED, opening, pass, report, write } from "../support/script.js";

const USAGE = { prompt_tokens: 1000, completion_tokens: 0, total_tokens: 1000 };
const priced = (replies) => replies.map((reply) => ({ ...reply, usage: USAGE }));

/** `strong` costs $1 a call. */
async function withStrongerModel(script) {
  const project = await localProject({ script });
  const escalate = {
    backend: "openai",
    base_url: project.model.url,
    model: "strong",
    price: { input: 1000, output: 0 },
  };
  const agents = { reviewer: { min_iterations: 1 }, executor: { escalate } };
  function start(config) {
    const text = configFor(project.model, { sandbox: { mode: "none" }, ci: { max_fixes: 1 }, agents, ...config });
    writeFiles(project.temp, { "harness.yml": text });
    return project.cli("run", "issues/greet.md", "--config", `${project.temp}/harness.yml`);
  }
  const rounds = () => project.model.conversations("executor");
  const models = () => rounds().map(({ model }) => (model === "strong" ? model : "cheap"));
  return { ...project, start, rounds, models, state: () => stateOf(project.dir, "runs/local-greet.json") };
}

it("a task goes over with its work and the reason, once, through a spent budget and a kill", async () => {
  let running;
  const executor = (_, index) => {
    if (index < 2) return [write("greet.sh", "echo hallo\n"), call("read_file", { path: "greet.sh" })];
    if (index === 2) running.child.kill("SIGKILL");
    return priced([write("greet.sh", MENDED), report()]);
  };
  const project = await withStrongerModel({ executor });
  await project.start({ budget: { max_rounds: 2 } });
  expect(project.state()).toMatchObject({ error_code: "budget", tasks: [{ escalated: true, rounds: 2 }] });
  await (running = project.start());
  const { code, output } = await project.start();

  expect(code, output).toBe(0);
  expect(project.models()).toEqual(["cheap", "cheap", "strong", "strong"]);
  expect(project.model.conversations("planner")).toHaveLength(1);
  expect(opening(project.rounds()[3])).toMatch(/repeated the same call[^]*You take over[^]*\+echo hallo/);
  const run = project.state();
  expect(run).toMatchObject({ tasks: [{ rounds: 3 }], escalations: [{ task_id: "T1" }], usage: { rounds: 3 } });
  expect(run.usage.by_role.executor.escalate).toMatchObject({ calls: 2, cost_usd: 2, models: ["strong"] });
  expect(project.body()).toMatch(
    /\| executor \| `scripted-executor` \|.*\n.*stronger model \| `strong` \| 2 \|.*\$2\.00/,
  );
  const { traces } = JSON.parse((await project.cli("trace", "local-greet", "--json")).stdout);
  expect(traces.filter(({ schedule }) => schedule.escalated)).toMatchObject([{ role: "executor", models: ["strong"] }]);
});

it.each([
  ["gives up on", [write("half-way", "Kept.\n"), report("failed")], [[fail()], [pass()]]],
  ["does not mend", [write("half-way", "Kept.\n"), report()], [[fail()], [fail()], [pass()]]],
])("findings that the executor %s go over with its work", async (_, cheapFix, reviewer) => {
  const project = await withStrongerModel({ executor: (_, index) => (index === 1 ? cheapFix : undefined), reviewer });
  const { code, output } = await project.start();

  expect(code, output).toBe(0);
  expect(project.models()).toEqual(["cheap", "cheap", "strong"]);
  expect(opening(project.rounds()[2])).toMatch(/You take over[^]*\+Kept\.[^]*It lacks a comment/);
  expect(project.state()).toMatchObject({ review_count: reviewer.length, escalations: [{ task_id: null }] });
});
