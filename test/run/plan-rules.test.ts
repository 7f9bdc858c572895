import { describe, expect, it } from "vitest";
import { planProblems, replanProblems } from "../../actions/lib/run/plan-rules.js";
import { planSchema } from "../../actions/lib/run/protocol.js";
import { newTask, replaceTask, successorsOf, taskById } from "../../actions/lib/run/tasks.js";
import { task } from "../support/script.js";

const planOf = (...tasks) => planSchema.parse({ summary: "A plan.", tasks });
const after = (id, ...depends_on) => task(id, { depends_on });
const judged = (task_type, command) =>
  task("A", { task_type, acceptance_criteria: [{ description: "Good", command }] });

describe("a plan", () => {
  it.each([
    ["a diamond, in any order", [after("D", "B", "C"), after("B", "A"), after("C", "A"), task("A")]],
    ["prose that no command judges", [judged("docs")]],
  ])("may be %s", (_, tasks) => {
    expect(planProblems(planOf(...tasks))).toEqual([]);
  });

  it.each([
    ["The dependencies form a cycle: B -> C -> B.", [after("A", "B"), after("B", "C"), after("C", "B")]],
    ["The dependencies form a cycle: A -> A.", [after("A", "A")]],
    ["A depends on Z, which is no task.", [after("A", "Z")]],
    ["The task id A is already in use.", [task("A"), task("A")]],
    ["A has no acceptance criterion.", [task("A", { task_type: "docs", acceptance_criteria: [] })]],
    ["A is a code task, so at least one of its criteria needs a command.", [judged("code", " ")]],
    ["A is a test task, so at least one of its criteria needs a command.", [judged("test", null)]],
  ])("goes back with: %s", (reason, tasks) => {
    expect(planProblems(planOf(...tasks))).toEqual([reason]);
  });

  it("holds 200 tasks, however densely they depend on each other, and no more", () => {
    const ids = Array.from({ length: 200 }, (_, index) => `T${index}`);
    const tasks = ids.map((id, index) => after(id, ...ids.slice(index + 1, index + 20)));

    expect(planProblems(planOf(...tasks))).toEqual([]);
    expect(planProblems(planOf(...tasks, task("more")))).toEqual([expect.stringContaining("200 tasks")]);
  });
});

describe("a replan", () => {
  function problems(...tasks) {
    const run = { tasks: planOf(task("old"), after("later", "old")).tasks.map(newTask) };
    replaceTask(run, "old", successorsOf(run.tasks[0], planOf(task("stuck")).tasks));
    return replanProblems(run, taskById(run, "stuck"), planOf(...tasks));
  }

  it("needs no criterion in the task that inherits, wherever that is listed", () => {
    expect(problems(task("last", { depends_on: ["first"], acceptance_criteria: [] }), task("first"))).toEqual([]);
  });

  it("needs one in every other task", () => {
    expect(problems(task("first", { acceptance_criteria: [] }), task("last"))).toEqual([
      "first has no acceptance criterion.",
    ]);
  });

  it("may not wait for a task that was replaced", () => {
    expect(problems(after("new", "old"))).toEqual(["new depends on old, which is no task."]);
  });

  it("may not wait for a task that waits for the blocked one", () => {
    expect(problems(after("new", "later"))).toEqual(["The dependencies form a cycle: later -> new -> later."]);
  });
});
