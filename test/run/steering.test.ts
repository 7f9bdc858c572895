import { expect, test } from "vitest";
import { document } from "../../actions/lib/report/document.js";
import { blockerList } from "../../actions/lib/report/sections.js";
import { replanProblems } from "../../actions/lib/run/plan-rules.js";
import { planSchema, reportSchema } from "../../actions/lib/run/protocol.js";
import { steer, steerText } from "../../actions/lib/run/steering.js";
import { readyTasks } from "../../actions/lib/run/tasks.js";
import { aRun, aTask } from "../support/runs.js";
import { task } from "../support/script.js";

/** A has just failed a round. C needs it, D is done, E is at work, and F is in the next sprint. */
function aRunAtWork(own = {}) {
  const tasks = [
    { task_id: "A", status: "failed", failures_in_a_row: 1, ...own },
    { task_id: "B" },
    { task_id: "C", depends_on: ["A"] },
    { task_id: "D", status: "completed" },
    { task_id: "E", status: "in_progress" },
    { task_id: "F", sprint: 2 },
  ].map((fields) => aTask({ status: "pending", sprint: 1, ...fields }));
  return aRun({ tasks, sprints: [1, 2].map((number) => ({ number, goal: "", estimated_rounds: 1 })) });
}
const suggest = (run, fields, maxReplans = 2) =>
  steer(run, run.tasks[0], reportSchema.parse({ execution_status: "failed", ...fields }), maxReplans);

test.each([
  ["reorder: B before A", true, "A now waits for B."],
  ["Reorder: do `B` first.", true, "A now waits for B."],
  ["reorder: B after A", true, "B now waits for A."],
  ["reorder: C before A", false, "C depends on A."],
  ["reorder: D before A", false, "D is accepted already."],
  ["reorder: B before E", false, "E is under way."],
  ["reorder: F before A", false, "F belongs to a later sprint."],
  ["reorder: Z before A", false, "It names no other task of the plan."],
  ["Split this task into the parser and the printer", true, "A goes to the planner before another round."],
  ["change approach: use a table", true, "A goes to the planner before another round."],
])("%s", (text, taken, answer) => {
  const run = aRunAtWork();
  expect(suggest(run, { suggestions: text })).toMatchObject([{ text, taken, answer }]);
  expect(JSON.stringify(run) !== JSON.stringify(aRunAtWork())).toBe(taken);
});

test("other advice, and the steps of a round that got somewhere, steer nothing", () => {
  const run = aRunAtWork();
  const suggestions = ["Split on commas.", "split() drops a cent.", "Reorder the imports."];
  expect(suggest(run, { suggestions, recovery: ["retry", "report"] })).toEqual([]);
  expect(suggest(run, { execution_status: "partial", recovery: ["change_approach"] })).toEqual([]);
  expect(suggest(run, { recovery: ["change_approach"] })).toMatchObject([{ kind: "change_approach", taken: true }]);
});

test.each([
  ["split: in two", { suggested_replan: "asked" }, {}, 2, "once already"],
  ["split: in two", {}, {}, 0, "tasks.max_replans is 0"],
  ["split: in two", {}, { disputes: [{ criterion: "T1.1" }] }, 2, "arbiter"],
  ["split: in two", { failures_in_a_row: 0 }, { execution_status: "success" }, 2, "passed its checks"],
  ["reorder: B before A", { reordered: true }, {}, 2, "once already"],
])("%s is declined for %j, %j and %i replans", (text, own, fields, maxReplans, why) => {
  const steers = suggest(aRunAtWork(own), { suggestions: [text], ...fields }, maxReplans);
  expect(steers).toMatchObject([{ taken: false, answer: expect.stringContaining(why) }]);
});

test("a round changes the plan once", () => {
  const run = aRunAtWork();
  const steers = suggest(run, { suggestions: ["reorder: B before A", "split: in two"] });
  expect(steers.map(({ taken }) => taken)).toEqual([true, false]);
  expect(readyTasks(run).map(({ task_id }) => task_id)).toEqual(["B", "E"]);
});

test("a new plan may not wait for a later sprint, which would never start", () => {
  const run = aRunAtWork();
  const proposal = planSchema.parse({ summary: "Again.", tasks: [task("A2", { depends_on: ["F"] })] });
  expect(replanProblems(run, run.tasks[0], proposal)).toEqual([expect.stringContaining("F belongs to a later sprint")]);
});

test("a blocker's line has no answers of the scheduler, and ends at a whole word", () => {
  const run = aRunAtWork();
  const answers = suggest(run, { suggestions: ["split: in two", "reorder: B before A"] }).map(steerText);
  const lineFor = (reason) => {
    Object.assign(run.tasks[0], { replaced_by: ["B"], rejection: [reason, ...answers].join("\n") });
    return document([blockerList(run)]).trim();
  };
  expect(lineFor("Too much.")).toMatch(/as `B`, at its executor's suggestion\. Too much\.$/);
  expect(lineFor("Unfinished ".repeat(40))).toMatch(/ Unfinished …$/);
});
