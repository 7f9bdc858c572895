import fc from "fast-check";
import { expect, test } from "vitest";
import { coverageProblems } from "../../actions/lib/run/analysis.js";
import { assignSprints } from "../../actions/lib/run/plan-rules.js";
import { aRun, aTask } from "../support/runs.js";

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

test("no sprint is too large or waits for a later one, and a small plan has none", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 25, size: "max" });
  const property = fc.property(graphs, fc.integer({ min: 1, max: 8 }), (needs, size) => {
    const planned = needs.map((picks, index) => {
      const depends_on = index === 0 ? [] : picks.map((pick) => `T${pick % index}`);
      return aTask({ task_id: `T${index}`, status: "pending", depends_on });
    });
    const { tasks } = aRun({ tasks: planned.reverse() });
    assignSprints(tasks, size);

    const sprintOf = Object.fromEntries(tasks.map(({ task_id, sprint }) => [task_id, sprint]));
    for (const { sprint, depends_on, status } of tasks) {
      expect([sprint === null, status]).toEqual([tasks.length <= size, "pending"]);
      expect(tasks.filter((other) => other.sprint === sprint).length).toBeLessThanOrEqual(size);
      expect(depends_on.filter((id) => sprintOf[id] > sprint)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});
