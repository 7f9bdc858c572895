import { expect, it } from "vitest";
import { jobSummary } from "../../actions/lib/report/progress.js";
import { countConversation, countOutcome, warningsOf } from "../../actions/lib/run/metrics.js";
import { boundEvents } from "../../actions/lib/run/trace.js";
import { aRun } from "../support/runs.js";

function after(...outcomes) {
  const { metrics } = aRun();
  for (const outcome of outcomes) countOutcome(metrics, outcome);
  return metrics;
}

it("warns under 80% of execution success, and not at it", () => {
  expect(warningsOf(after("accepted", "accepted", "accepted", "rejected", "accepted"))).toEqual([]);
  expect(warningsOf(after("accepted", "accepted", "rejected", "accepted"))).toEqual([expect.stringContaining("80%")]);
});

it("warns when three rounds in a row complete no task", () => {
  expect(warningsOf(after("advanced", "advanced", "accepted", "advanced"))).toEqual([]);
  expect(warningsOf(after("advanced", "advanced", "advanced", "accepted"))).toEqual([expect.stringContaining("Three")]);
});

it("warns of a round past ten minutes, in the summary too", () => {
  const metrics = { ...after(), rounds_scheduled: 1 };
  countConversation(metrics, { protocolErrors: 0, contextUse: 0.5, ms: 600_001 });
  expect(jobSummary(aRun({ metrics }), {})).toContain("Alerts\n\n- A round took more than 10 minutes.");
});

it("bounds a long round's events by leaving out its middle", () => {
  const events = Array.from({ length: 300 }, (_, index) => ({
    at: "",
    type: "tool",
    text: `${index} ${"字".repeat(1000)}`,
  }));
  const kept = boundEvents(events);

  expect(Buffer.byteLength(JSON.stringify(kept))).toBeLessThan(201_000);
  expect([kept[0], kept.at(-1)]).toEqual([events[0], events.at(-1)]);
  expect(kept.find(({ type }) => type === "cut").text).toBe(`${301 - kept.length} events are left out.`);
});
