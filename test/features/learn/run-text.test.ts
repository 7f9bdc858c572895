import { expect, test } from "vitest";
import { runDigest } from "../../../actions/lib/features/learn/run-text.js";
import { aFinishedRun } from "../../support/runs.js";

test("approvals, and a pull request that was closed for a split, do not read as failures", () => {
  const approval = { verb: "approve", by: "ada", at: "2026-02-01T00:00:00.000Z", applied: true };
  const run = aFinishedRun({
    commands: [approval, approval, { ...approval, applied: false }],
    metrics: { interventions: 3 },
    split: { by: "ada", issues: [] },
  });
  const digest = runDigest({ run, mark: { fate: "closed" }, traces: [], profiles: [] }, 2000);
  expect(digest).toContain("1 human intervention, 2 routine approvals");
  expect(digest).toContain("pull request: closed because Harness asked for that after the split");
});
