import { expect, test } from "vitest";
import { startGitHub } from "../../support/github/index.js";
import { connect, failOnce, LABELS } from "./connect.js";

const label = (by, name) => (github) => github.labelIssue(1, name, { by });
const unlabel = (github) => github.unlabelIssue(1);
const title = (by) => (github) => github.editIssue(1, { title: "Other", by });
const body = (by, sameSecond) => (github) => github.editIssue(1, { body: "Other", by, sameSecond });

async function after(author, events) {
  const github = await startGitHub({ pageSize: 2 });
  github.addUser("triager", "triage");
  github.openIssue({ by: author });
  for (const event of events) event(github);
  const { tracker, warnings } = connect(github);
  return { github, tracker, warnings, issue: await tracker.issue(1) };
}

test.each([
  ["a maintainer's label", true, [label()]],
  ["a label in another case", true, [label("maintainer", "Harness-Ready")]],
  ["edits before the label", true, [title("stranger"), body("stranger"), label()]],
  ["a maintainer's edits after it", true, [label(), title(), body()]],
  ["a new label after the author's edit", true, [label(), body("stranger"), unlabel, label()]],
  ["an issue template's label", false, [label("stranger")]],
  ["a triager's label over a maintainer's", false, [label(), unlabel, label("triager")]],
  ["a maintainer's unrelated label", false, [label("triager"), label("maintainer", "bug")]],
  ["a removed label", false, [label(), unlabel]],
  ["the author's edit in the label's second", false, [label(), body("stranger", true)]],
  ["the author's title, then a maintainer's body", false, [label(), title("stranger"), body()]],
  ["an edit by an app named like a maintainer", false, [label(), body("maintainer[bot]")]],
])("a stranger's issue with %s is vouched for: %s", async (_name, expected, events) => {
  const { tracker, issue } = await after("stranger", events);
  expect((await tracker.vouchedAt(issue, LABELS)) !== null).toBe(expected);
});

test("a maintainer's issue needs no GraphQL", async () => {
  const { github, tracker, issue } = await after("maintainer", [label(), body()]);
  expect(await tracker.vouchedAt(issue, LABELS)).toBeInstanceOf(Date);
  expect(github.count("graphql")).toBe(0);
});

test("a lost GraphQL reply is asked for again; a refusal means no trust, and says so", async () => {
  const { github, tracker, warnings, issue } = await after("stranger", [label()]);
  failOnce(github, "graphql", "after", "drop");
  expect((await tracker.vouchedAt(issue, LABELS)) !== null).toBe(true);
  failOnce(github, "graphql", "before", { status: 404 });
  expect((await tracker.vouchedAt(issue, LABELS)) !== null).toBe(false);
  expect(warnings).toEqual([expect.stringContaining("cannot tell who last edited issue #1")]);
});
