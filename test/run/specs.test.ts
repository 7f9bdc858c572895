import { expect, test } from "vitest";
import { coverageProblems } from "../../actions/lib/run/analysis.js";

const specs = (count) => Array.from({ length: count }, (_, index) => ({ id: `SPEC-${index + 1}`, text: "" }));
const naming = (...named) => ({ tasks: [{ acceptance_criteria: named.map((spec) => ({ spec })) }] });

test.each([
  [1, [null], []],
  [3, ["SPEC-1, spec 2", "SPEC_03"], []],
  [2, [null, "SPEC-1"], [expect.stringContaining("No criterion covers SPEC-2")]],
  [1, ["SPEC-12"], [expect.stringContaining("No criterion covers SPEC-1."), "There is no SPEC-12."]],
])("%i specs and criteria that name %j", (count, named, problems) => {
  expect(coverageProblems(naming(...named), specs(count))).toEqual(problems);
});
