import { expect, it } from "vitest";
import { splitProblem } from "../../actions/lib/features/commands/split.js";
import { configSchema } from "../../actions/lib/config/schema.js";
import { refusalText } from "../../actions/lib/features/commands/comment.js";
import { rulingOn } from "../../actions/lib/features/commands/verbs.js";
import { wakeHourlySweep } from "../../actions/lib/features/sweep/schedules.js";
import { holdBlocked } from "../../actions/lib/run/blocking.js";
import { priorityOf } from "../../actions/lib/run/priority.js";
import { dueRuns, emptyQueue, trackRun } from "../../actions/lib/run/queue.js";
import { proposedSplit } from "../../actions/lib/run/split.js";
import { aRun } from "../support/runs.js";

const NOW = new Date();
const DAY = 24 * 3_600_000;
const queued = (number, fields) => aRun({ issue_id: `GH-${number}`, status: "queued", ...fields });
const behind = (...numbers) => ({ blocked_by: numbers.map((number) => ({ name: `#${number}`, id: `GH-${number}` })) });

function queueOf(...runs) {
  const queue = emptyQueue();
  for (const run of runs) trackRun(queue, run);
  return queue;
}

it.each([
  ["critical", ["P0", "priority: critical", "Urgent", "Blocker", "priority/p0", "🔥 priority: highest"]],
  ["high", ["p1", "priority: high", "High Priority", "P-high", "priority::high", "优先级：高"]],
  ["normal", ["P2", "priority: medium", "high-risk", "low-hanging-fruit", "priority", "bug"]],
  ["low", ["P3", "prio:low", "low_priority"]],
])("the labels of %s priority", (priority, labels) => {
  const known = configSchema.parse({}).server.priority_labels;
  expect(labels.filter((label) => priorityOf([label], known) !== priority)).toEqual([]);
});

it("takes the most urgent label, from the config's own names", () => {
  expect(priorityOf(["later", "🔥"], { critical: ["🔥"], low: ["later"] })).toBe("critical");
  expect(priorityOf(["P0", "🐛"], { critical: ["🔥"] })).toBe("normal");
});

it("starts runs by priority and then by age, and no blocked one", () => {
  const fields = [{ priority: "low" }, {}, { priority: "high" }, { priority: "critical", ...behind(1) }, {}];
  const queue = queueOf(...fields.map((own, index) => queued(index + 1, own)));
  expect(dueRuns(queue, NOW).map(({ issue_id }) => issue_id)).toEqual(["GH-3", "GH-2", "GH-5", "GH-1"]);
});

it("names a cycle to a person, but not for a run that only waits behind one", () => {
  const [inside, outside, itself] = [queued(1, behind(9, 2)), queued(4, behind(1)), queued(5, behind(5))];
  const queue = queueOf(inside, queued(2, behind(3)), queued(3, behind(1)), outside);
  for (const run of [inside, outside, itself]) holdBlocked(run, queue, NOW);

  expect(inside).toMatchObject({ status: "waiting", error: expect.stringContaining("GH-1 → GH-2 → GH-3 → GH-1") });
  expect([outside.error_code, itself.error_code]).toEqual(["blocked", "cycle"]);
  expect(holdBlocked(inside, queue, NOW)).toBe(false);
});

it.each([
  [1, ["on"]],
  [8, []],
])("a run that has been blocked for %i days switches the hourly sweep %j", async (days, expected) => {
  const switched = [];
  const github = { switchWorkflow: async (_file, state) => void switched.push(state) };
  const started_at = new Date(NOW - days * DAY).toISOString();
  await wakeHourlySweep({ github }, queueOf(queued(1, { started_at, ...behind(2) })));
  expect(switched).toEqual(expected);
});

it("orders a split only by earlier parts, and one after another where the analyst gave no order", () => {
  const sub_issues = [{ blocked_by: [1, 2] }, {}, { blocked_by: [] }, { blocked_by: [3, 1, 3, 0, 9] }];
  const parts = proposedSplit({ analysis: { scope: { split: ["A", "B", "C", "D"], sub_issues } } });
  expect(parts.map(({ blocked_by }) => blocked_by)).toEqual([[], [1], [], [3, 1]]);
});

it.each([
  ["JIRA-ENG-7", ["A", "B"], "Harness opens no sub-issues in Jira."],
  ["GH-1", ["A"], "The analyst has proposed no split"],
])("refuses to split %s into %j", (issue_id, split, why) => {
  const run = { ...aRun({ issue_id }), analysis: { scope: { split } } };
  const command = { verb: "split", commentId: null };
  expect(refusalText(rulingOn(run, command), command, run, String)).toContain(why);
});

it("an item that cannot be split is told to cancel only a run that has not ended", () => {
  const problem = (status) => splitProblem({ issue_id: "TAPD-1112345678001000042", status });
  expect(problem("waiting")).toMatch(/Open them there, and cancel this run\.$/);
  expect(problem("succeeded")).toMatch(/Open them there\.$/);
});
