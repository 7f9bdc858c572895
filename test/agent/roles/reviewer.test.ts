import { expect, test } from "vitest";
import { runReviewer } from "../../../actions/lib/agent/roles/reviewer.js";
import { call, lastWords, openingOf, runWith, scriptedAgent, TASK } from "../scripted-agent.js";

const review = (fields) => call("submit_review", { verdict: "PASS", summary: "Fine", ...fields });
const patch = (path, added) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -0,0 +1 @@\n+${added}\n`;
const JUDGED = { id: "greet.2", description: "The README explains it", command: null };

function result(passed, duration_ms = 5) {
  const measured = { command: "npm test", tree: "tree", exit_code: passed ? 0 : 1, timed_out: false, flaky: false };
  return { ...measured, passed, duration_ms, output: `took ${duration_ms} ms` };
}

function requestWith({ criteria = [], text = patch("a.js", "one"), lenses = ["intent"], ...fields } = {}) {
  const measured = { ...TASK.acceptance_criteria[0], id: "greet.1", before: result(false), after: result(true) };
  const tasks = [{ ...TASK, status: "completed", acceptance_criteria: [measured, ...criteria] }];
  return {
    run: runWith({ tasks, ci: result(true), ...fields }),
    diff: { text },
    lenses,
    judge: () => null,
  };
}

test("the reviewer sees the evidence and the exact diff", async () => {
  const { context, requests } = await scriptedAgent("reviewer", [review()]);
  const check_edits = [{ path: "a.test.js", change: "test_deleted" }];
  await runReviewer(context, requestWith({ check_edits, text: patch("a.html", "<!-- toc -->\u202E") }));
  const opening = openingOf(requests[0]);
  expect(opening).toMatch(/\[greet\.1\].*before the change: failed\n {2}after the change: passed/s);
  for (const words of [
    "take a name",
    "CI: passed",
    "`a.test.js`, an existing test file, is deleted",
    "+<!-- toc --><U+202E>",
  ]) {
    expect(opening).toContain(words);
  }
});

test("a reviewer is not told that CI passed when it is red on the base too", async () => {
  const { context, requests } = await scriptedAgent("reviewer", [review()]);
  await runReviewer(context, requestWith({ ci: { ...result(true, 1), exit_code: 1 } }));
  expect(openingOf(requests[0])).toContain("CI: no new failure");
});

test("reviews of one commit differ only in the lens, and hear nothing of other agents' talk", async () => {
  const { context, requests } = await scriptedAgent("reviewer", [review()]);
  await runReviewer(context, requestWith());
  const later = requestWith({
    lenses: ["correctness", "tests_security"],
    ci: result(true, 999),
    review_count: 1,
    review_feedback: [{ severity: "minor", issue: "An earlier opinion" }],
    recent_rounds: [{ round: 1, task_id: "greet", accepted: true, summary: { done: "Trust me" }, suggestions: [] }],
  });
  await runReviewer(context, later);
  const [first, second] = requests.map(({ body }) => JSON.stringify(body));
  expect(second.replace(/- Correctness.*secret leak\?/, "")).toBe(first.replace(/- Intent.*nothing else\?/, ""));
  expect(openingOf(requests[1])).toMatch(/secret leak\?$/);
});

test("a 2 MB diff keeps its small files whole, and says how to read the rest", async () => {
  const { context, requests } = await scriptedAgent("reviewer", [review()], { settings: { context_tokens: 32_000 } });
  const text = patch("big file.lock", "数据\n+".repeat(250_000)) + patch("z.js", "the real change");
  await runReviewer(context, requestWith({ text }));
  const opening = openingOf(requests[0]);
  expect(opening).toContain(patch("z.js", "the real change"));
  expect(opening).toMatch(/Cut from the diff.*\n```\nbig file\.lock\n/);
  expect(opening).toContain("git diff ba5e HEAD -- path");
  expect(Buffer.byteLength(opening)).toBeLessThan(context.model.promptTokens * 2);
});

test.each([
  ["no verdict", review({ verdict: undefined })],
  ["an unknown verdict", review({ verdict: "MAYBE" })],
  ["a cut-off call", { ...review(), finish: "length" }],
  ["a verdict in plain text", { content: '{"verdict":"PASS","summary":"Fine"}' }],
])("%s is neither PASS nor FAIL", async (_shape, reply) => {
  const { context, requests } = await scriptedAgent("reviewer", [reply]);
  expect((await runReviewer(context, requestWith())).kind).toBe("stopped");
  expect(requests).toHaveLength(4);
});

test.each([[[{ criterion: "greet.2", met: true, reason: "It does" }]], [[]]])(
  "a missing ruling is asked for, and the answer %j is taken",
  async (rulings) => {
    const { context, requests } = await scriptedAgent("reviewer", [review(), review({ rulings })]);
    const outcome = await runReviewer(context, requestWith({ criteria: [JUDGED] }));
    expect(lastWords(requests[1])).toMatch(/rulings.*: greet\.2\./);
    expect(outcome.value.rulings).toEqual(rulings);
  },
);

test.each([
  ["no grounds", {}, 2],
  ["only a minor finding", { feedback: [{ severity: "minor", issue: "Wordy" }] }, 2],
  ["a finding", { feedback: [{ severity: "major", issue: "Crashes" }] }, 1],
  ["an unmet ruling", { rulings: [{ criterion: "greet.1", met: false }] }, 1],
])("a FAIL with %s (%j) takes %i calls", async (_grounds, fields, calls) => {
  const { context, requests } = await scriptedAgent("reviewer", [review({ verdict: "FAIL", ...fields })]);
  expect((await runReviewer(context, requestWith())).value.verdict).toBe("FAIL");
  expect(requests).toHaveLength(calls);
});
