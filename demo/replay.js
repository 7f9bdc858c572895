const call = (name, args) => ({ calls: [{ name, args }] });
const read = (path) => call("read_file", { path });
const write = (path, content) => call("write_file", { path, content });
const edit = (path, old, replacement) => call("edit_file", { path, old, new: replacement });
const run = (command) => call("run", { command });
const SELF_CHECK = { criteria_met: true, constraints_kept: true, tests_pass: true };
const report = (outputs, done, account) =>
  call("submit_report", {
    execution_status: "success",
    outputs,
    self_check: SELF_CHECK,
    context_summary: { done },
    ...account,
  });
const review = (verdict, summary, feedback = []) =>
  call("submit_review", { verdict, summary, feedback, files_affected: ["src/split.js"] });

const TEST_SPLIT = "node --test test/split.test.js";

const ANALYSIS = {
  type: "DEV",
  subtype: "NEW",
  scores: { goal_clarity: 5, acceptance_coverage: 5, boundaries: 5, dependencies: 5, feasibility: 5 },
  specs: [
    { id: "SPEC-1", text: "split(cents, people) returns shares that add up, and differ by a cent at most." },
    { id: "SPEC-2", text: "The README lists split." },
  ],
  scope: { modules: ["src/split.js", "README.md"] },
};

const PLAN = {
  summary: "Add split(), which hands out the odd cents one at a time, with tests and a line in the README.",
  constraints: ["Amounts stay whole cents."],
  tasks: [
    {
      task_id: "T1",
      task_type: "code",
      title: "Add split() and its tests",
      inputs: ["src/bill.js"],
      acceptance_criteria: [
        { spec: "SPEC-1", description: "Shares add up, and differ by a cent at most", command: TEST_SPLIT },
      ],
    },
    {
      task_id: "T2",
      task_type: "docs",
      title: "List split() in the README",
      depends_on: ["T1"],
      acceptance_criteria: [
        { spec: "SPEC-2", description: "The README lists split", command: "grep -F 'split(cents' README.md" },
      ],
    },
  ],
};

// It is wrong for a negative amount, which its tests do not try.
const FIRST_ATTEMPT = `export function split(cents, people) {
  const share = Math.floor(cents / people);
  const oddCents = cents % people;
  return Array.from({ length: people }, (_, index) => (index < oddCents ? share + 1 : share));
}
`;

const FIRST_TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../src/split.js";

test("an even amount gives equal shares", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
});

test("the first people pay the odd cents", () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
});
`;

const REFUND_TEST = `
test("the shares of a refund add up too", () => {
  assert.deepEqual(split(-1000, 3), [-333, -333, -334]);
});
`;

const REFUND_FINDING = {
  file: "src/split.js",
  line: 3,
  severity: "major",
  issue:
    "split(-1000, 3) gives [-334, -334, -334], which adds up to -1002: Math.floor rounds down, but % rounds to zero.",
  suggestion: "Take the odd cents from what the shares leave over, and test a refund.",
  command: `node --input-type=module -e '
import { split } from "./src/split.js";
process.exit(split(-1000, 3).reduce((sum, share) => sum + share) === -1000 ? 0 : 1);'`,
};

/** Each role's conversations in order, and in each the model's replies in order. */
const CONVERSATIONS = {
  analyst: [[read("README.md"), call("submit_analysis", ANALYSIS)]],
  planner: [[read("src/bill.js"), call("submit_plan", PLAN)]],
  executor: [
    [
      read("test/bill.test.js"),
      write("src/split.js", FIRST_ATTEMPT),
      write("test/split.test.js", FIRST_TESTS),
      run(TEST_SPLIT),
      report(["src/split.js", "test/split.test.js"], "Added split() and two tests.", {
        title: "Add split(), which shares a bill to the cent",
        description: "`split(cents, people)` gives the odd cents to the first people, so the shares always add up.",
        suggestions: ["It does not check that `people` is a positive whole number."],
      }),
    ],
    [
      read("README.md"),
      edit("README.md", "- `format(", "- `split(cents, people)` gives each person's share, to the cent.\n- `format("),
      report(["README.md"], "Listed split()."),
    ],
    [
      write("test/split.test.js", FIRST_TESTS + REFUND_TEST),
      run(TEST_SPLIT),
      edit("src/split.js", "cents % people", "cents - share * people"),
      run(TEST_SPLIT),
      report(["src/split.js", "test/split.test.js"], "Reproduced the refund fault with a test, then fixed it."),
    ],
  ],
  reviewer: [
    [review("PASS", "It adds split(), tests and the README line, and nothing else.")],
    [
      read("README.md"),
      review("FAIL", "Refunds are negative amounts, and their shares do not add up.", [REFUND_FINDING]),
    ],
    [read("src/split.js"), review("PASS", "The shares add up for either sign, and a test covers refunds.")],
  ],
};

/** A `respond` function for the model server, good for one run. */
export function replay() {
  const started = { analyst: 0, planner: 0, executor: 0, reviewer: 0 };
  return ({ role, turn }) => {
    if (turn === 0) started[role] += 1;
    const reply = CONVERSATIONS[role][started[role] - 1]?.[turn];
    if (!reply) throw new Error(`The run has left the demo's script, which has nothing more for the ${role} to say.`);
    return reply;
  };
}
