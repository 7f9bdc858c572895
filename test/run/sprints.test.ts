import fc from "fast-check";
import { expect, test } from "vitest";
import { planSchema } from "../../actions/lib/run/protocol.js";
import { assignSprints } from "../../actions/lib/run/sprints.js";
import { newTask } from "../../actions/lib/run/tasks.js";
import { task } from "../support/script.js";

function grouped(planned, size, given) {
  const plan = planSchema.parse({ summary: "All of it.", tasks: planned, sprints: given });
  const tasks = plan.tasks.map(newTask);
  return { tasks, sprints: assignSprints(tasks, size, plan.sprints) };
}

test("whatever the planner groups, no sprint is empty, too large or waits for a later one", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 25, size: "max" });
  const groups = fc.array(fc.record({ tasks: fc.array(fc.nat(30).map((index) => `T${index}`)) }), { maxLength: 4 });
  const property = fc.property(graphs, fc.integer({ min: 1, max: 8 }), groups, (needs, size, given) => {
    const planned = needs.map((picks, index) =>
      task(`T${index}`, { depends_on: index === 0 ? [] : picks.map((pick) => `T${pick % index}`) }),
    );
    const { tasks, sprints } = grouped(planned.reverse(), size, given);

    if (tasks.length > size || given.length === 0) expect(sprints.length > 1).toBe(tasks.length > size);
    const sprintOf = Object.fromEntries(tasks.map(({ task_id, sprint }) => [task_id, sprint]));
    expect(new Set(Object.values(sprintOf))).toEqual(new Set(sprints.length ? sprints.map((s) => s.number) : [null]));
    for (const { sprint, depends_on, status } of tasks) {
      expect(status).toBe("pending");
      expect(tasks.filter((other) => other.sprint === sprint).length).toBeLessThanOrEqual(size);
      expect(depends_on.filter((id) => sprintOf[id] > sprint)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 100 });
});

const TASKS = ["A", "B", "C"].map((id) => task(id));
const goals = ({ sprints }) => sprints.map(({ goal, estimated_rounds }) => [goal, estimated_rounds]);

test.each([undefined, "two of them", [{ tasks: ["A", "B"], rounds: "a few" }, { tasks: ["C"] }]].map((one) => [one]))(
  "sprints given as %j get their goals and estimates from their tasks",
  (given) => {
    expect(goals(grouped(TASKS, 2, given))).toEqual([
      ["Do A, Do B", 4],
      ["Do C", 2],
    ]);
  },
);

test("a sprint that is too large shares its goal and its estimate among its parts", () => {
  expect(goals(grouped(TASKS, 2, [{ goal: "Parse", tasks: ["A", "B", "C"], rounds: 9 }]))).toEqual([
    ["Parse (part 1 of 2)", 6],
    ["Parse (part 2 of 2)", 3],
  ]);
});
