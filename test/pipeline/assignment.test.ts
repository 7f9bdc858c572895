import { expect, it } from "vitest";
import { rememberRound, rollingContext } from "../../actions/lib/pipeline/assignment.js";
import { aRun } from "../support/runs.js";

function runAfter(taskIds, text = (round) => `round ${round}`) {
  const run = aRun();
  taskIds.forEach((task_id, index) => {
    const said = text(index + 1);
    const context_summary = { done: said, not_done: said, why: said, next: said };
    const suggestions = Array(9).fill(said);
    rememberRound(run, { round: index + 1, task_id, accepted: false }, { context_summary, suggestions });
  });
  return run;
}
const done = (rounds) => rounds.map(({ summary }) => summary.done);

it("gives the last rounds, oldest first, with their suggestions", () => {
  const rounds = rollingContext(runAfter(["A", "B", "C"]), "D", 2);

  expect(done(rounds)).toEqual(["round 2", "round 3"]);
  expect(rounds[1].suggestions).toEqual(Array(5).fill("round 3"));
});

it("does not let other tasks push out a task's own rounds", () => {
  expect(done(rollingContext(runAfter(["A", "B", "C", "D"]), "A", 2))).toEqual(["round 1", "round 4"]);
});

it("is no larger after 200 wordy rounds than after 20", () => {
  const wordy = (count) => runAfter(Array(count).fill("A"), () => "word ".repeat(5000));
  const size = (run) => JSON.stringify(rollingContext(run, "A", 20)).length;

  expect(wordy(200).recent_rounds).toHaveLength(20);
  expect(size(wordy(200))).toBe(size(wordy(20)));
  expect(size(wordy(1))).toBeLessThan(4000);
});
