import { expect, it } from "vitest";
import { earlierFailure } from "../../actions/lib/pipeline/escalate.js";

it.each([
  ["a first FAIL", ["FAIL"], 5, false],
  ["a second FAIL in a row", ["FAIL", "FAIL"], 5, true],
  ["a FAIL after a fix that passed", ["FAIL", "PASS", "FAIL"], 5, false],
  ["a FAIL with one review left", ["FAIL"], 2, true],
])("whether the fix for %s starts on the stronger model", (_, verdicts, maxReviews, isStronger) => {
  const review_history = [{ cycle: 1, verdict: "FAIL" }, ...verdicts.map((verdict) => ({ cycle: 2, verdict }))];

  expect(earlierFailure({ review_cycle: 2, review_history }, { cause: "review" }, maxReviews) !== null).toBe(
    isStronger,
  );
});

it("the second request for proof goes to the stronger model", () => {
  expect(earlierFailure({ proof_rounds: 1 }, { cause: "proof" }, 5)).toBeNull();
  expect(earlierFailure({ proof_rounds: 2 }, { cause: "proof" }, 5)).toContain("unproven");
});
