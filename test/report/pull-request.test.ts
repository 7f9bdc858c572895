import fc from "fast-check";
import { expect, test } from "vitest";
import { commitMessage, titleOf } from "../../actions/lib/features/publish/commit-message.js";
import { PLAIN } from "../../actions/lib/features/publish/subject.js";
import { pullRequestBody } from "../../actions/lib/report/pull-request.js";
import { aCheck, aCriterion, aFinishedRun, aReview, aTask, FIRST_COMMIT } from "../support/runs.js";
import { foreignText, liveIn, render, SEEDED, tagsIn } from "./rendered.js";

const bodyOf = (changes) => pullRequestBody(aFinishedRun(changes)).replaceAll("\u00a0", " ");
const withCriteria = (...criteria) => ({ tasks: [aTask({ acceptance_criteria: criteria })] });
const aProof = (fields) => ({ key: "", kind: "proven", is_testable: true, ...fields });
const firstScreen = (changes) => bodyOf(changes).split("<details>")[0];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function filledWith(text, count) {
  const finding = { file: text, line: 1, severity: "minor", issue: text, suggestion: text };
  const criteria = [aCriterion({ description: text, command: text }), aCriterion({ description: text, command: null })];
  const rulings = [{ criterion: "T1.1", met: true, reason: text }];
  return {
    title: text,
    plan: { summary: text, constraints: times(count, () => text), setup_command: text, ci_command: text },
    ci: aCheck({ command: text }),
    tasks: times(count, () => aTask({ title: text, acceptance_criteria: criteria })),
    review_history: times(Math.min(count, 5), () => aReview({ summary: text, feedback: [finding], rulings })),
    check_edits: times(count, () => ({ path: text, change: "invoked" })),
    notices: times(count, () => text),
    accounts: [{ title: text, description: text, cautions: [text] }],
    flags: [{ kind: "assertion", path: text, line: 1, old: text, new: text }],
    proof: aProof({ tests: [{ name: text, weak: false }], hollow: [text] }),
  };
}

test("the first screen says what changed, what proves it and what needs a look, and the rest is folded", () => {
  const changes = {
    accounts: [
      { title: "", description: "Fold accents first.\n\n- `slug` keeps digits", cautions: ["Old links change."] },
    ],
    proof: aProof({ tests: [{ name: "slug.test.js > folds", weak: false }] }),
  };
  expect(firstScreen(changes)).toMatch(
    /^Fold accents first\.\n\n- `slug` keeps digits\n\n## Evidence\n\n\*\*✓ 1 of 1 check passed · CI passed · review passed after 3 rounds · proven by 1 test\*\*.*\n\n### Proof\n\n- `slug.test.js > folds` fails without the change.*\n\n### Needs a look\n\n- The executor: Old links change\.\n\n$/,
  );
  const body = bodyOf(changes);
  expect(body).toContain("| T1 | **T1.1** Accents are folded | `node --test slug.test.js` | fails | **✓ passes** |");
  expect(body).toContain("| executor | `glm-4.7` | 20 | 120,000 (80,000 cached) | 4,000 | $0.42 |");
  expect(body).not.toContain(FIRST_COMMIT.slice(0, 7));
});

test.each([
  ["no proof", { proof: aProof({ kind: "unproven" }) }, /⚠ not proven.*⚠ Not proven/s],
  ["no proof, in a run of the first release", withCriteria(aCriterion({ before: aCheck() })), /⚠ not proven/],
  ["weak proof", { proof: aProof({ tests: [{ name: "a", weak: true }] }) }, /weakly proven.*Weaker proof/s],
  [
    "a part that was not undone",
    { proof: aProof({ undo: { noticed: 1, not_tried: ["a.js:4"] } }) },
    /no time.*`a.js:4`/,
  ],
  [
    "a test's cases",
    { proof: aProof({ tests: ["a.py::t[1]", "a.py::t[2]"].map((name) => ({ name, weak: false })) }) },
    /`a.py::t` \(2 cases\) fails/,
  ],
  ["flaky CI", { ci: aCheck({ flaky: true }) }, /CI is flaky/],
  ["a deleted test", { check_edits: [{ path: "a.js", change: "test_deleted" }] }, /`a.js`, .* deleted/],
])("%s is on the first screen", (_, changes, expected) => {
  expect(firstScreen(changes)).toMatch(expected);
});

test("a long command is printed whole, and once", () => {
  const command = `python3 - <<'END'\nassert slug("${"é".repeat(500)}")\nEND`;
  const body = bodyOf(withCriteria(aCriterion({ command }), aCriterion({ id: "T1.2", command })));
  expect(body.split(command)).toHaveLength(2);
  expect(body).not.toContain("↵");
});

test.each([
  withCriteria(aCriterion({ after: null })),
  withCriteria(aCriterion({ command: null })),
  { ci: aCheck({ passed: false }) },
  { review_history: [] },
])("missing or failed evidence earns no tick (%#)", (changes) => {
  expect(bodyOf(changes)).toMatch(/^## Evidence\n\n\*\*✗/m);
});

test("rulings and open findings are those on the final commit, and earlier minor findings are folded", () => {
  const said = (text, met) => ({
    rulings: [{ criterion: "T1.1", met, reason: `${text} reason` }],
    feedback: [{ file: "a.js", line: 3, severity: "minor", issue: `${text} finding` }],
  });
  const body = bodyOf({
    ...withCriteria(aCriterion({ command: null, before: null, after: null })),
    review_history: [aReview({ commit: FIRST_COMMIT, ...said("stale", false) }), aReview(said("fresh", true))],
  });
  expect(body).toContain("_judged by the reviewers, not run_<br>fresh reason | – | ✓ met in 1 of 1 ruling");
  expect(body).toMatch(/Needs a look[^<]*`a.js:3`: fresh finding/);
  expect(body).not.toContain("stale reason");
  expect(body).toMatch(
    /<summary>1 lesser finding from earlier rounds.*Round 1, \*\*minor\*\* `a.js:3`: stale finding/s,
  );
});

test("unpriced tokens never read as free", () => {
  const body = bodyOf({ usage: { calls: 1, prompt_tokens: 5000, unpriced_tokens: 5000 } });
  expect(body).toContain("5,000 tokens of unknown price");
  expect(body).not.toContain("$");
});

test("a local issue closes nothing", () => {
  expect(liveIn(render(bodyOf({ issue_id: "local-slugs" })))).toEqual([]);
});

test("whatever the text, only the run's own issue is closed and the structure holds", () => {
  // A description may have paragraphs and lists, and a long command gets a block.
  const structure = (html) => tagsIn(html).filter((tag) => !["code", "p", "ul", "ol", "li", "pre", "em"].includes(tag));
  const expected = structure(render(bodyOf(filledWith("plain", 1))));
  const property = fc.property(foreignText, (text) => {
    const html = render(bodyOf(filledWith(`${text}x`, 1)));
    expect(liveIn(html)).toEqual(["Closes #12"]);
    expect(structure(html)).toEqual(expected);
  });
  fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test.each(["word ", "`", "|\\", "@a "])("60 tasks full of %j fit, by cutting whole rows", (piece) => {
  const run = aFinishedRun(filledWith(piece.repeat(3000), 60));
  const [title, body] = [titleOf(run, [], PLAIN), pullRequestBody(run)];
  expect(title.length).toBeLessThanOrEqual(256);
  expect(body.length).toBeLessThan(65_536);
  expect(body).toContain("60 of 60 checks passed");
  expect(body).toMatch(/ \|\n\n_\d+ of 120 rows cut to fit/);
  expect(body).toMatch(/\n\nCloses #12\n$/);
});

test("commits and the title close nothing and skip no CI", () => {
  const run = aFinishedRun({ title: "Fixes #7 [skip ci]", tasks: [aTask({ title: "Ask @team\n\nSigned-off-by: A" })] });
  expect(titleOf(run, [], PLAIN)).toBe("Fixes issue #7 (skip ci)");
  const message = (kind) => commitMessage(run, { kind, paths: [] }, PLAIN);
  expect({ source: message("first"), generated: message("generated") }).toEqual({
    source: "Fixes issue #7 (skip ci)\n\n- Ask @\u2060team Signed-off-by: A\n\nRefs #12\n",
    generated: 'Update generated files\n\nThey belong to "Fixes issue #7 (skip ci)".\n\nRefs #12\n',
  });
});

test("the executor's words are the title and the commit's body, and cannot pass for a trailer", () => {
  const description = `${"Accents are folded first. ".repeat(4)}Fixes #7.\n\nCo-authored-by: A <a@example.com>`;
  const run = aFinishedRun({ accounts: [{ title: "Fold accents in slugs", description }] });
  expect(titleOf(run, [], PLAIN)).toBe("Fold accents in slugs");
  expect(commitMessage(run, { kind: "first", paths: [] }, PLAIN)).toBe(`Fold accents in slugs

Accents are folded first. Accents are folded first. Accents are folded
first. Accents are folded first. Fixes issue #7.

- Co-authored-by: A <a@example.com>

Refs #12
`);
});
