import { describe, expect, test } from "vitest";
import { blockersNamedIn } from "../../../actions/lib/trackers/github/blockers.js";
import { failOnce, LABELS, standIn } from "./connect.js";

test.each([
  ["Blocked by #7", [7]],
  ["**Depends on:** #7, #8 and GH-9. See #10.", [7, 8, 9]],
  ["## Blocked by\r\n\r\n- [ ] #7 The parser\r\n- #8\r\n\r\nSee #9", [7, 8]],
  ["blocked by o/r#7 and https://github.com/o/r/issues/8", [7, 8]],
  ["Blocked by #7\n\n#8 is related.", [7]],
  [
    "Blocked on [#7](https://github.com/o/r/issues/7), [#8](../issues/8) and <https://github.com/o/r/pull/9>",
    [7, 8, 9],
  ],
  ["Blocked by [#7](https://github.com/other/r/issues/7)", []],
  ["Blocked by other/r#7", []],
  ["It is not blocked by #7, and no longer depends on #8. ~~Blocked by #9~~", []],
  ["`Blocked by #7`\n> Blocked by #8\n<!-- Blocked by #9 -->\n```\nBlocked by #10\n```\nDepends on #11", [11]],
  ["It depends on the weather. #7", []],
  [`${"Blocked by ".repeat(5000)}x`, []],
])("the blockers in text %#", (body, numbers) => expect(blockersNamedIn(body, "o/r")).toEqual(numbers));

test("blockers are the open ones among the links and the text, and an issue with neither costs no request", async () => {
  const { github, tracker } = await standIn();
  for (const title of ["Linked", "Linked and closed", "Named"]) github.openIssue({ title });
  const plain = await tracker.issue(1);
  const before = github.count();
  expect([await tracker.blockers(plain), github.count()]).toEqual([[], before]);

  github.blockIssue(1, 2);
  github.blockIssue(1, 3);
  github.closeIssue(3);
  github.editIssue(1, { body: "Blocked by #2, #3, #4 and #99" });
  expect(
    (await tracker.blockers(await tracker.issue(1))).map(({ id, isMissing }) => (isMissing ? `no ${id}` : id)),
  ).toEqual(["GH-2", "GH-4", "no GH-99"]);
});

describe("a sub-issue", () => {
  const parent = { issue_id: "GH-1", trace_id: "abc", started_at: "2026-01-01T00:00:00.000Z" };
  const draft = { position: 1, title: "First", markdown: "Do it.", labels: LABELS, blockedBy: [] };

  test("is opened once after a lost reply, and a stranger's copy of its mark is not taken for it", async () => {
    const { github, tracker } = await standIn();
    github.openIssue({ body: "Part 1 of #1. `harness:abc-1`", by: "stranger" });
    failOnce(github, "issues/create", "after", "drop");

    expect((await tracker.openSubIssue(parent, draft)).number).toBe(3);
    expect([github.issues().length, github.links(1).subIssues]).toEqual([3, [3]]);
  });

  test("stays open once when two jobs open it at the same time", async () => {
    const { github, tracker } = await standIn();
    let release;
    const bothAsked = new Promise((resolve) => (release = resolve));
    github.intercept = ({ operation, when }) => {
      if (operation !== "issues/create" || when !== "before") return undefined;
      if (github.count(operation) === 2) release();
      return bothAsked;
    };
    const opened = await Promise.all([1, 2].map(() => tracker.openSubIssue(parent, draft)));

    expect(opened.map(({ number }) => number)).toEqual([2, 2]);
    expect(github.issues().map(({ state }) => state)).toEqual(["open", "open", "closed"]);
  });

  test("is vouched for by a writer's edit, and by neither its label nor an app's edit", async () => {
    const { github, tracker } = await standIn();
    const { body } = await tracker.openSubIssue(parent, draft);
    const vouchedAt = async () => tracker.vouchedAt(await tracker.issue(2), LABELS);
    expect(await vouchedAt()).toBeNull();
    github.editIssue(2, { body: `${body} More.`, by: "github-actions[bot]" });
    expect(await vouchedAt()).toBeNull();
    github.editIssue(2, { body: `${body} Less.` });
    expect(await vouchedAt()).toEqual(new Date(0));
  });

  test("has its order in its text on a server with no links", async () => {
    const { github, tracker } = await standIn({ issueLinks: false });
    const first = await tracker.openSubIssue(parent, draft);
    await tracker.openSubIssue(parent, { ...draft, position: 2, blockedBy: [first] });

    expect(github.links(3).blockedBy).toEqual([]);
    expect(await tracker.blockers(await tracker.issue(3))).toEqual([{ name: "#2", id: "GH-2" }]);
  });
});
