import fc from "fast-check";
import { expect, test } from "vitest";
import { commitMessage, PLAIN, titleOf } from "../../actions/lib/features/publish/subject.js";
import { pullRequestBody } from "../../actions/lib/report/pull-request.js";
import { aCheck, aCriterion, aFinishedRun, aReview, aTask, FIRST_COMMIT } from "../support/runs.js";
import { foreignText, liveIn, render, SEEDED, tagsIn } from "./rendered.js";

const bodyOf = (changes) => pullRequestBody(aFinishedRun(changes)).replaceAll("\u00a0", " ");
const withCriteria = (...criteria) => ({ tasks: [aTask({ acceptance_criteria: criteria })] });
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
  };
}

test("the body leads with the verdict, then the evidence", () => {
  const body = bodyOf({});
  expect(body).toMatch(/^## Evidence\n\n\*\*✓ 1 of 1 check passed · CI passed · review passed after 3 rounds\*\*/);
  expect(body).toContain("| Accents are folded | `node --test slug.test.js` | fails | **✓ passes** |");
  expect(body).toContain("| 1 | intent | ✗ FAIL | `1a1a1a1` |");
  expect(body).toContain("| executor | `glm-4.7` | 20 | 120,000 (80,000 cached) | 4,000 | $0.42 |");
  expect(body).not.toContain("Look closer");
});

test.each([
  ["only guards", withCriteria(aCriterion({ before: aCheck() })), /none proves the change.*passes \(guard\)/s],
  ["a hollow test", withCriteria(aCriterion({ without_change: aCheck() })), /passes without the change.*⚠ passes/s],
  ["flaky CI", { ci: aCheck({ flaky: true }) }, /CI is flaky.*failed, then passed/s],
  ["a deleted test", { check_edits: [{ path: "a.js", change: "test_deleted" }] }, /1 edit.*`a.js`: .* deleted/s],
])("%s is disclosed at the top and in place", (_, changes, expected) => {
  expect(bodyOf(changes).split("Look closer")[1]).toMatch(expected);
});

test.each([
  withCriteria(aCriterion({ after: null })),
  withCriteria(aCriterion({ command: null })),
  { ci: aCheck({ passed: false }) },
  { review_history: [] },
])("missing or failed evidence earns no tick (%#)", (changes) => {
  expect(bodyOf(changes)).toMatch(/^## Evidence\n\n\*\*✗/);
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
  expect(body).toContain("_judged by the reviewers, not run_ | – | ✓ met in 1 of 1 ruling");
  expect(body).toMatch(/fresh reason.*`a.js:3`: fresh finding/s);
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
  const structure = (html) => tagsIn(html).filter((tag) => tag !== "code");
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
