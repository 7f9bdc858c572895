import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replanProblems } from "../../actions/lib/run/plan-rules.js";
import { plannedTaskSchema } from "../../actions/lib/run/protocol.js";
import { criteriaOf, liveTasks } from "../../actions/lib/run/tasks.js";
import { GREETS, task } from "../support/script.js";
import { recordRound } from "../../actions/lib/pipeline/execute.js";
import * as graph from "../../actions/lib/run/tasks.js";

const planned = (id, fields) => plannedTaskSchema.parse(task(id, fields));
const runOf = (...tasks) => ({ tasks: tasks.map(graph.newTask) });
const ids = (tasks) => tasks.map(({ task_id }) => task_id);
const split = (run, id, ...tasks) => graph.replaceTask(run, id, graph.successorsOf(graph.taskById(run, id), tasks));

const ROUNDS = {
  accepted: { reported: "success", passed: true, changedFiles: true, rejection: null },
  lie: { reported: "success", passed: false, changedFiles: true, rejection: "It fails." },
  silence: { reported: null, passed: null, changedFiles: true, rejection: "No report." },
  progress: { reported: "partial", passed: null, changedFiles: true, rejection: "Not done." },
  idle: { reported: "partial", passed: null, changedFiles: false, rejection: "Not done." },
};

it("offers the tasks whose dependencies are accepted, by priority and then in the plan's order", () => {
  const run = runOf(
    planned("A"),
    planned("B", { priority: 2 }),
    planned("C", { priority: 1, depends_on: ["B"] }),
    planned("D"),
  );
  expect(ids(graph.readyTasks(run))).toEqual(["B", "A", "D"]);
  recordRound(run.tasks[1], ROUNDS.accepted);
  expect(ids(graph.readyTasks(run))).toEqual(["C", "A", "D"]);
});

it.each([
  ["accepted", "completed"],
  ["lie", "failed"],
  ["lie silence", "blocked"],
  ["idle idle", "blocked"],
  ["lie accepted", "completed"],
  ["lie progress lie", "failed"],
  ["progress progress", "pending"],
  ["progress progress progress progress", "blocked"],
])("leaves a task, after the rounds %j, %s", (rounds, status) => {
  const [one] = runOf(planned("A")).tasks;
  for (const name of rounds.split(" ")) recordRound(one, ROUNDS[name]);
  expect(one.status).toBe(status);
});

describe("a blocked task's successors", () => {
  it("take over its place, constraints and priority, and the last takes its criteria as they were", () => {
    const run = runOf(
      planned("A"),
      planned("B", { depends_on: ["A"], constraints: ["No Perl"], priority: 1 }),
      planned("C", { depends_on: ["B"] }),
    );
    const reworded = [{ ...GREETS, description: "It prints anything" }];
    split(run, "B", planned("B1"), planned("B2", { acceptance_criteria: reworded }));

    expect(liveTasks(run).slice(1)).toMatchObject([
      { task_id: "B1", depends_on: ["A"], constraints: ["No Perl"], priority: 1 },
      { task_id: "B2", depends_on: ["A", "B1"], acceptance_criteria: [{ id: "B.1", ...GREETS }] },
      { task_id: "C", depends_on: ["B1", "B2"] },
    ]);
  });

  it("are one family with their cousins", () => {
    const run = runOf(planned("A"), planned("other"));
    split(run, "A", planned("B"), planned("C"));
    split(run, "B", planned("D"));

    expect(ids(graph.familyOf(run, graph.taskById(run, "C")))).toEqual(["A", "B", "D", "C"]);
  });

  it("get unused ids where the planner reused some", () => {
    const run = runOf(planned("T1"), planned("T1-1"));
    const tasks = graph.withFreshIds(run, [planned("T1"), planned("T1-2", { depends_on: ["T1"] })], run.tasks[0]);

    expect(tasks).toMatchObject([{ task_id: "T1-3" }, { task_id: "T1-2", depends_on: ["T1-3"] }]);
  });
});

it("loses and changes no criterion, and can always be finished, through any rounds and replans", () => {
  const id = fc.constantFrom("A", "B", "C", "D", "E", "A-1", "B-1");
  const criterion = fc.record({ description: fc.constantFrom("x", "y"), command: fc.constantFrom("a", "b", null) });
  const anyTask = fc
    .tuple(id, fc.array(id, { maxLength: 1 }), fc.array(criterion, { maxLength: 2 }))
    .map(([name, depends_on, acceptance_criteria]) => planned(name, { depends_on, acceptance_criteria }));
  const step = fc.record({
    pick: fc.nat(),
    round: fc.constantFrom(...Object.values(ROUNDS)),
    proposal: fc.array(anyTask, { minLength: 1, maxLength: 3 }),
  });
  const frozen = (run) => criteriaOf(run).map(({ id, description, command }) => ({ id, description, command }));
  let replans = 0;

  function take(run, { pick, round, proposal }) {
    const blocked = liveTasks(run).find(({ status }) => status === "blocked");
    const ready = graph.readyTasks(run);
    if (!blocked) return ready.length > 0 && recordRound(ready[pick % ready.length], round);
    const tasks = graph.withFreshIds(run, proposal, blocked);
    if (replanProblems(run, blocked, { summary: "Again.", constraints: [], tasks }).length > 0) return;
    split(run, blocked.task_id, ...tasks);
    replans += 1;
  }

  const property = fc.property(fc.array(step, { minLength: 20, maxLength: 60 }), (steps) => {
    const run = runOf(planned("A"), planned("B"), planned("C", { depends_on: ["A", "B"] }));
    for (const next of steps) {
      const before = frozen(run);
      take(run, next);
      expect(frozen(run)).toEqual(expect.arrayContaining(before));
    }
    expect(new Set(ids(run.tasks)).size).toBe(run.tasks.length);
    for (const one of liveTasks(run)) if (one.status === "blocked") one.status = "pending";
    while (graph.readyTasks(run).length > 0) recordRound(graph.readyTasks(run)[0], ROUNDS.accepted);
    expect(liveTasks(run).filter(({ status }) => status !== "completed")).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
  expect(replans).toBeGreaterThan(200);
});
