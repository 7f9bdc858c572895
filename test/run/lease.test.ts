import { describe, expect, it } from "vitest";
import { canInherit, newLease } from "../../actions/lib/run/lease.js";

const OWNER = { kind: "workflow", run_id: 1, attempt: 1 };
const MINUTE_MS = 60_000;
const START = new Date("2026-01-01T00:00:00Z");

describe("a job inherits a lease", () => {
  it.each([
    ["of its own attempt, just renewed", OWNER, 4, 30, true],
    ["not one that is older than a heartbeat", OWNER, 5, 30, false],
    ["nor, with a short stall timeout, one that has used a quarter of it", OWNER, 1, 4, false],
    ["nor an earlier attempt's", { ...OWNER, attempt: 2 }, 0, 30, false],
    ["nor another workflow run's", { ...OWNER, run_id: 2 }, 0, 30, false],
  ])("%s", (_, owner, ageMinutes, stallMinutes, expected) => {
    const lease = newLease(OWNER, "claim", START, stallMinutes * MINUTE_MS);
    const now = new Date(START.getTime() + ageMinutes * MINUTE_MS);
    expect(canInherit(lease, owner, now, stallMinutes * MINUTE_MS)).toBe(expected);
  });
});
