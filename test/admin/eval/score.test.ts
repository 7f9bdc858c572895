import { expect, test } from "vitest";
import { comparable, isResult, scoreOf, scoreRows } from "../../../actions/lib/admin/eval/score.js";

const trial = (task, outcome, arm = "pipeline") => ({ task, arm, outcome, rounds: 2, cost_usd: 0.25 });

test("the resolved rate is of the tasks, and the false-success rate of the changes offered", () => {
  const outcomes = ["resolved", "false_success", "not_offered", "not_offered"];
  const trials = outcomes.map((outcome, index) => trial(`t${index}`, outcome));

  const score = scoreOf(trials, true);

  expect(score).toMatchObject({ offered: 2, resolved_rate: 0.25, false_success_rate: 0.5, rounds: 8, cost_usd: 1 });
  expect(scoreRows([["pipeline", score]])).toContainEqual(["False successes, of offered", "1 of 2 (50%)"]);
});

test("an arm that offers nothing has no false-success rate", () => {
  expect(scoreOf([trial("a", "not_offered")], true)).toMatchObject({ resolved_rate: 0, false_success_rate: null });
});

test("a task with a result in one arm only is left out of the comparison", () => {
  const pair = [trial("a", "resolved", "single"), trial("a", "resolved")];

  expect(comparable([...pair, trial("b", "resolved", "single")], ["single", "pipeline"])).toEqual(pair);
});

test.each([
  ["waiting", "budget", true],
  ["waiting", "question", true],
  ["failed", "review_failed", true],
  ["failed", "crash", true],
  ["failed", "setup_failed", false],
  ["waiting", "model_refused", false],
  ["queued", "outage", false],
  ["queued", "interrupted", false],
])("a run that is %s for %s is a result: %s", (status, error_code, expected) => {
  expect(isResult({ status, error_code })).toBe(expected);
});

test.each([
  [0, 10, "0% to 28%"],
  [5, 10, "24% to 76%"],
  [20, 20, "84% to 100%"],
])("%i resolved of %i has the Wilson interval %s", (resolved, tasks, interval) => {
  const trials = Array.from({ length: tasks }, (_, at) => trial(`t${at}`, at < resolved ? "resolved" : "not_offered"));

  expect(scoreRows([["pipeline", scoreOf(trials, true)]])).toContainEqual(["Resolved, 95% interval", interval]);
});
