import fc from "fast-check";
import { expect, test } from "vitest";
import { overviewOf } from "../../actions/lib/state/overview.js";
import { TallyCounter, emptyTally, OUTCOMES } from "../../actions/lib/state/tally.js";
import { aRun, spent } from "../support/runs.js";

const NOW = new Date("2026-03-10T12:00:00Z");
const daysAgo = (days) => new Date(NOW.getTime() - days * 86_400_000);
const ended = (number, status, days, fields = {}) =>
  aRun({ issue_id: `GH-${number}`, status, finished_at: daysAgo(days).toISOString(), ...fields });
const pull = (state) => ({ pull: { number: 1, state, closed_at: state === "open" ? null : NOW.toISOString() } });

function tallyOf(runs) {
  const counter = new TallyCounter(emptyTally(), NOW);
  for (const run of runs) counter.change(null, run);
  return counter.tally;
}
const overview = (...tallies) =>
  overviewOf(
    tallies.map((tally) => ({ tally, entries: [], runs: [] })),
    NOW,
  );

test("rates leave out cancelled runs and open pull requests, and add up over state branches", () => {
  const { lastDays, allTime, recent } = overview(
    tallyOf([ended(1, "succeeded", 29, pull("merged")), ended(2, "failed", 30), ended(3, "cancelled", 0)]),
    tallyOf([ended(4, "succeeded", 2, pull("closed")), ended(5, "succeeded", 1, pull("open"))]),
  );
  expect(lastDays).toMatchObject({ success_rate: 1, merge_rate: 0.5, open: 1, cancelled: 1 });
  expect(allTime.success_rate).toBe(0.75);
  expect(recent.map(({ issue_id }) => issue_id)).toEqual(["GH-3", "GH-5", "GH-4", "GH-1", "GH-2"]);
  expect(overview(emptyTally()).allTime).toMatchObject({ success_rate: null, merge_rate: null });
});

test("however its runs came and went, an issue counts as its latest one", () => {
  const step = fc.record({
    number: fc.integer({ min: 1, max: 3 }),
    status: fc.constantFrom("running", "succeeded", "failed", "cancelled"),
    state: fc.constantFrom(null, "open", "merged", "closed"),
    days: fc.integer({ min: 0, max: 40 }),
  });
  const counts = (tally) => {
    const { allTime, days } = overview(tally);
    return [allTime, ...days].map((period) => OUTCOMES.map((outcome) => period[outcome]));
  };
  const property = fc.property(fc.array(step), (steps) => {
    const counter = new TallyCounter(emptyTally(), NOW);
    const latest = new Map();
    for (const { number, status, state, days } of steps) {
      const run = ended(number, status, days, state ? pull(state) : {});
      counter.change(latest.get(number) ?? null, run);
      latest.set(number, run);
    }
    expect(counts(counter.tally)).toEqual(counts(tallyOf(latest.values())));
    expect(counter.tally.recent).toHaveLength([...latest.values()].filter(({ status }) => status !== "running").length);
  });
  fc.assert(property, { seed: 7 });
});

test("cost goes to the day that it was spent on, and a new run of the issue takes none back", () => {
  const tally = emptyTally();
  const started = aRun({ started_at: daysAgo(1).toISOString(), usage: spent({ planner: 1 }) });
  const failed = { ...started, status: "failed", usage: spent({ planner: 1, executor: 2 }) };
  const again = aRun({ trace_id: "trace-2", started_at: NOW.toISOString(), usage: spent({ planner: 0.5 }) });
  new TallyCounter(tally, daysAgo(1)).change(null, started);
  const today = new TallyCounter(tally, NOW);
  today.change(started, failed);
  today.change(failed, failed);
  today.change(failed, again);

  const { days, allTime } = overview(tally);
  expect(days.slice(-2).map(({ cost_usd }) => cost_usd)).toEqual([1, 2.5]);
  expect(allTime).toMatchObject({ failed: 0, by_role: { planner: { cost_usd: 1.5 }, executor: { cost_usd: 2 } } });
});

test("the tally keeps 30 days and 20 runs, however many there were", () => {
  const tally = emptyTally();
  for (let days = 99; days >= 0; days--)
    new TallyCounter(tally, daysAgo(days)).change(null, ended(days, "failed", days));
  expect([Object.keys(tally.days).length, tally.recent.length, tally.all_time.failed]).toEqual([30, 20, 100]);
});
