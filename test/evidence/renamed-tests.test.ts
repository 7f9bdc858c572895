import { expect, it } from "vitest";
import { withNewNames } from "../../actions/lib/evidence/renamed-tests.js";

const passing = (names) => new Map(names.map((name) => [name, "passed"]));
const lost = (base, work) =>
  [...withNewNames(passing(base), passing(work)).keys()].filter((name) => !work.includes(name));

it.each([
  [["a.py::t[args0-1K]", "a.py::t[args1-3G]"], ["a.py::t[args0-1K]", "a.py::t[args1-new]", "a.py::t[args2-3G]"], []],
  [["a.py::t[args0-1K]", "a.py::t[args1-3G]"], ["a.py::t[args0-3G]", "a.py::t[args1-new]"], ["a.py::t[args0-1K]"]],
  [["a.js > listens on 40123"], ["a.js > listens on 51234"], []],
  [["a.js > adds", "b.js > adds"], ["c.js > adds"], ["b.js > adds"]],
  [["a.js > case 1"], ["a.js > case 2"], ["a.js > case 1"]],
])("from %j to %j, %j is lost", (base, work, expected) => {
  expect(lost(base, work)).toEqual(expected);
});
