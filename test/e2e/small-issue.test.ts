import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startModel } from "../../demo/model-server.js";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { analysis, GREETS, MENDED, report, shell, task, write } from "../support/script.js";

const planned = (...tasks) => analysis({ plan: { summary: "Spell it right.", tasks } });
const checkedBy = (command) => task("T1", { acceptance_criteria: [{ ...GREETS, command }] });

describe.skipIf(lacks("small issues", "bwrap"))("the analyst's plan", () => {
  it("takes a typo through three reviews in five calls, with no planner", async () => {
    const both = { calls: [...write("greet.sh", MENDED).calls, ...report().calls] };
    const project = await localProject({ script: { analyst: [[planned(task("T1"))]], executor: [[both]] } });
    const { code, output, run } = await project.run();

    expect(code, output).toBe(0);
    expect(project.model.requests.map(({ role }) => role)).toEqual([
      "analyst",
      "executor",
      ...Array(3).fill("reviewer"),
    ]);
    expect(run.plan.summary).toBe("Spell it right.");
    expect(run.tasks[0].acceptance_criteria[0]).toMatchObject({ before: { passed: false }, after: { passed: true } });
  });

  it.each([
    ["has two tasks", planned(task("A"), task("B")), "It has more than one task."],
    ["proves nothing", planned(checkedBy("true")), "Every command already passes on the base"],
    ["is malformed", analysis({ plan: { tasks: "one" } }), "planned one task"],
  ])("gives way to the planner's when it %s", async (_, reply, said) => {
    const project = await localProject({ script: { analyst: [[reply]] }, config: { plan: { approval: "required" } } });
    const { run, output } = await project.run();

    expect(output).toContain(said);
    expect(run.plan.summary).toBe("Mend it.");
    expect(project.model.requests.map(({ role }) => role)).toEqual(["analyst", "planner"]);
  });
});

describe.skipIf(lacks("small issues", "bwrap", "curl"))("setup", () => {
  it("runs beside the first model call of a run and of a follow-up, and their commands wait for it", async () => {
    // Setup ends only once a model has been called.
    let calls = 0;
    const gate = await startModel(() => vi.waitUntil(() => calls > 0, 60_000).then(() => ({})));
    onTestFinished(gate.close);
    const counted = (replies) => () => (calls++, replies);
    const script = {
      analyst: counted([shell("cat vendor/made"), planned(task("T1"))]),
      executor: (_, index) =>
        counted([shell("cat vendor/made"), write("greet.sh", MENDED + "#\n".repeat(index)), report()])(),
    };
    const setup = { command: `curl -sf -d '{"messages":[]}' ${gate.url} && mkdir vendor && echo ready >vendor/made` };
    const project = await localProject({ script, config: { ...ONE_ROUND, setup } });
    expect((await project.run()).code).toBe(0);
    calls = 0;
    const { code, output } = await project.cli("fix", "local-greet", "-m", "Add a comment.");

    expect(code, output).toBe(0);
    const results = project.model.requests
      .filter(({ turn }) => turn === 1)
      .map(({ messages }) => messages.at(-1).content);
    expect(results).toEqual(Array(3).fill("[exit code 0]\nready"));
  });
});
