import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LENSES } from "../../actions/lib/run/protocol.js";
import { afterReview, lensesFor } from "../../actions/lib/pipeline/review.js";
import { remainingRounds, verdictOf } from "../../actions/lib/run/review.js";

const LIMITS = { min_iterations: 3, max_iterations: 5 };

describe("the review table", () => {
  it.each([
    ["PASS", 2, "review"],
    ["PASS", 3, "reconcile"],
    ["PASS", 5, "reconcile"],
    ["FAIL", 1, "fix"],
    ["FAIL", 4, "fix"],
    ["FAIL", 5, "fail"],
  ])("%s in round %i leads to %s", (verdict, round, next) => {
    expect(afterReview(verdict, round, LIMITS)).toBe(next);
  });

  it("counts a PASS with an unmet criterion as FAIL", () => {
    expect(verdictOf({ verdict: "PASS", feedback: [], rulings: [{ criterion: "T1.1", met: false }] })).toBe("FAIL");
  });

  it.each([
    [["minor", "style"], "PASS"],
    [["minor", "major"], "FAIL"],
    [[], "FAIL"],
  ])("counts a FAIL with the findings %j as %s", (severities, verdict) => {
    const feedback = severities.map((severity) => ({ severity }));
    expect(verdictOf({ verdict: "FAIL", feedback, rulings: [] })).toBe(verdict);
  });

  it("never publishes a commit that some lens has not passed", () => {
    const rounds = fc.array(fc.record({ passes: fc.boolean(), fixChanges: fc.boolean() }), {
      minLength: 8,
      maxLength: 8,
    });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 5 }), rounds, (min_iterations, outcomes) => {
        const limits = { min_iterations, max_iterations: 8 };
        const history = [];
        let commit = 0;
        for (const [index, { passes, fixChanges }] of outcomes.entries()) {
          const verdict = passes ? "PASS" : "FAIL";
          history.push({ commit, verdict, lenses: lensesFor(index + 1, commit, history, limits) });
          if (afterReview(verdict, index + 1, limits) === "reconcile") {
            const passed = history.filter((entry) => entry.commit === commit && entry.verdict === "PASS");
            expect(new Set(passed.flatMap(({ lenses }) => lenses))).toEqual(new Set(LENSES));
            return;
          }
          if (!passes && fixChanges) commit += 1;
        }
        expect(history.at(-1).verdict).toBe("FAIL");
      }),
      { seed: 2 },
    );
  });

  it.each([
    [1, [1, 2, 3], [4, 5]],
    [3, [3], [4, 5]],
    [4, [4], [5]],
    [5, [5], []],
    [6, [6], []],
  ])("from round %i has the legs %j, and %j in reserve", (round, sure, extra) => {
    expect(remainingRounds(round, LIMITS)).toEqual({ sure, extra });
  });
});
