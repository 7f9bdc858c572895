import { expect, test } from "vitest";
import { judgeCi, withRerun } from "../../actions/lib/evidence/ci-table.js";

const STATUSES = { "+": "passed", "-": "failed", "~": "skipped" };

/** `tests` is such as "+a -b ~c", or null for a step that no reader knows. */
function step(exitCode, tests, errors = []) {
  const entries = tests
    ?.split(" ")
    .filter(Boolean)
    .map((test) => [test.slice(1), STATUSES[test[0]]]);
  const results = entries ? { tests: new Map(entries), errors } : null;
  return {
    step: { context: [], command: tests === null ? "lint" : "pytest" },
    exitCode,
    timedOut: false,
    durationMs: 1,
    output: "",
    results,
  };
}
const run = (...steps) => ({ steps, flaky: [] });
const judge = (base, work, editsTests = false) => judgeCi("lint; pytest", "tree", { base, work, editsTests });

test.each([
  ["a known failure", step(1, "+a -b"), step(1, "+a -b +c"), true],
  ["a known failure that is mended, where the exit code counts them", step(2, "+a -b -c"), step(1, "+a -b +c"), true],
  ["a step that fails after its tests, as on the base", step(1, "+a"), step(1, "+a"), true],
  ["a known failure whose file is renamed", step(1, "+a.py::a -a.py::b"), step(1, "+m.py::a -m.py::b"), true],
  ["a green exit with none of the base's tests", step(0, "+a"), step(0, null), false],
  ["a test that passed", step(1, "+a -b"), step(1, "-a -b"), false],
  ["a new test", step(1, "+a -b"), step(1, "+a -b -c"), false],
  ["a test that passed, under an exit code that hides it", step(0, "+a +b"), step(0, "+a -b"), false],
  ["a red exit with no failing test", step(0, "+a"), step(1, "+a"), false],
  ["a red exit once the known failure is mended", step(1, "+a -b"), step(1, "+a +b"), false],
  ["another exit code beside the known failure", step(1, "+a -b"), step(139, "+a -b"), false],
  ["a new error beside the known failure", step(1, "+a -b"), step(1, "+a -b", ["c.py does not load"]), false],
  ["tests that no longer run beside the known failure", step(1, "+a -b"), step(1, "-b"), false],
  ["a crash in place of the known failure", step(1, "+a -b"), step(1, null), false],
])("%s: passes is %4$s", (_, base, work, passed) => {
  expect(judge(run(base), run(work)).passed).toBe(passed);
});

test("known failures, steps that checked nothing and tests that were switched off are all named", () => {
  const result = judge(run(step(1, null), step(1, "+a +b +c -d")), run(step(1, null), step(1, "+a ~b -d")), true);
  expect(result).toMatchObject({
    passed: true,
    tests: { passed: 1, failed: 1, skipped: 1, known_failures: ["d"], switched_off: ["b", "c"] },
    not_checked: [{ check: "lint" }],
  });
});

test("a step that is red on the base is no excuse when no test runs", () => {
  const broken = run(step(0, null), step(2, "", ["conftest.py does not load"]));
  expect(judge(broken, broken).passed).toBe(false);
});

test("a test that passes on a rerun is a warning, unless it flakes on the base too", () => {
  const flaking = withRerun(run(step(1, "-a +b")), run(step(0, "+a +b")));
  expect(judge(run(step(0, "+a +b")), flaking)).toMatchObject({ passed: true, flaky: true, tests: { flaky: ["a"] } });
  expect(judge(flaking, flaking)).toMatchObject({ passed: true, flaky: false });
});

test("beside a known failure, a test that passes on a rerun blocks nothing", () => {
  const work = withRerun(run(step(1, "-a -b")), run(step(1, "+a -b")));
  expect(judge(run(step(1, "+a -b")), work)).toMatchObject({ passed: true, flaky: true });
});

test("a script that was red on both runs stays red, though no test failed on both", () => {
  const work = withRerun(run(step(1, "-a +b")), run(step(1, "+a -b")));
  expect(judge(run(step(0, "+a +b")), work).passed).toBe(false);
});
