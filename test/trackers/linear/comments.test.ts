import { describe, expect, test } from "vitest";
import { connectTo } from "../../support/trackers/index.js";
import { failure, withIssue } from "./connect.js";

const PLAN = { name: "plan", markdown: "Planned" };
const textsOn = (linear, url) => linear.comments(url).map(({ text }) => text.split("\n")[0]);

test.each([true, false])("comments are read oldest first (they come newest first: %s)", async (newestFirst) => {
  const { linear, url, service } = await withIssue({ newestFirst });
  const said = ["1", "2", "3", "4", "5"];
  for (const text of said) linear.say(url, text);
  expect((await service.comments(url)).map(({ body }) => body)).toEqual(said);
});

test("an edit changes a comment's time, and a reaction does not", async () => {
  const { linear, url, service } = await withIssue();
  const later = new Date(Date.now() + 60_000).toISOString();
  Object.assign(linear.say(url, "Reacted to"), { updatedAt: later });
  Object.assign(linear.say(url, "Edited"), { updatedAt: later, editedAt: later });
  const edited = async () => (await service.comments(url)).map(({ createdAt, updatedAt }) => updatedAt > createdAt);
  expect(await edited()).toEqual([false, true]);
  linear.switches.omits = ["editedAt"];
  expect(await edited()).toEqual([true, true]);
});

describe.each([true, false])("a comment's text (Linear rewrites it: %s)", (rewritesMarkdown) => {
  test("keeps its name and its block of code", async () => {
    const { linear, url, discussion } = await withIssue({ rewritesMarkdown });
    const block =
      '````json\n{"a\\_b": "@ann ``` *x* <b> 中文 ![](u) https://uploads.linear.app/a?signature=1"}\n  - x\n````';
    const comment = { name: "memory/run_1.2-a", markdown: `### Title\n\n- max_retries\n\n${block}` };
    const id = await discussion.put(comment);
    expect(await discussion.put(comment)).toBe(id);
    const [{ body }] = await discussion.comments();
    expect(body).toBe(
      `<!-- harness:${comment.name} -->\n### Title\n\n${rewritesMarkdown ? "*" : "-"} max_retries\n\n${block}`,
    );
    expect(linear.comments(url)).toHaveLength(1);
  });

  test("mentions nobody, and shows no image or HTML", async () => {
    const { linear, url, discussion } = await withIssue({ rewritesMarkdown });
    const profile = "https://linear.app/acme/profiles/ann";
    const mentions = `@ann \\@ann &#64;ann **@张三** ${profile} <${profile}> [x](${profile}) ${profile.slice(8)}`;
    const markdown = `${mentions}\n\n<b>a@b.test</b> ![i](https://example.test/i.png) [run](javascript:x)\n\n+++ Hidden`;
    await discussion.put({ name: "plan", markdown });
    await discussion.put({ name: "plan", markdown });
    expect(linear.mentioned).toEqual([]);
    const [{ text, raw }] = linear.comments(url);
    expect(text.replaceAll("\u2060", "").split("\n")).toEqual([
      `@ann @ann @ann @张三 ${profile} ${profile} ${profile} ${profile.slice(8)}`,
      "<b>a@b.test</b> !i run",
      "+++ Hidden",
      "harness:plan",
    ]);
    if (!rewritesMarkdown) expect(raw).toContain("\\+++ Hidden");
  });
});

describe("a comment is posted once", () => {
  test.each([true, false])("when its reply is lost (the list lags: %s)", async (listLags) => {
    const { linear, url, discussion } = await withIssue({ listLags });
    linear.intercept = ({ when, operation }) =>
      when === "after" && operation === "add comment" && linear.count(operation) === 1 ? "drop" : undefined;
    expect(await discussion.put(PLAN)).toBe(linear.issue(url).comments[0].id);
    expect(textsOn(linear, url)).toEqual(["Planned"]);
  });

  test("by jobs that cannot see each other's, and again on another issue", async () => {
    const { linear, url, discussion } = await withIssue({ listLags: true });
    const { tracker } = await connectTo(linear);
    const on = (issue_url) => tracker.discussion({ issue_url });
    await Promise.all([discussion.put(PLAN), on(url).put(PLAN)]);
    await on(linear.move(url, "OPS")).put({ ...PLAN, markdown: "Planned again" });
    const other = linear.add();
    await on(other).put(PLAN);
    expect([textsOn(linear, url), textsOn(linear, other)]).toEqual([["Planned again"], ["Planned"]]);
  });

  test.each(["free", "taken", "archived"])("after each removal (its id is then %s)", async (deletedId) => {
    const { linear, url, discussion } = await withIssue({ deletedId });
    for (let round = 1; round <= 5; round++) {
      const id = await discussion.put({ name: "plan", markdown: `Round ${round}` });
      expect(textsOn(linear, url)).toEqual([`Round ${round}`]);
      await discussion.remove(id);
    }
  });

  test("or not at all, with Linear's reason", async () => {
    const { url, service } = await withIssue();
    await expect(service.addComment(url, " ", "plan")).rejects.toMatchObject(failure("config", /should not be empty/));
  });
});

describe("Harness knows its own comments", () => {
  test.each([
    { viewer: "app", omits: [], forbids: [], claims: [false, false], lookups: 0 },
    { viewer: "app", omits: ["isMe"], forbids: [], claims: [false, false], lookups: 1 },
    { viewer: "app", omits: ["isMe"], forbids: ["viewer"], claims: [true, false] },
    { viewer: "harness", omits: ["isMe"], forbids: ["viewer"], claims: [true, false] },
    { viewer: "app", omits: ["user"], forbids: [], claims: [false, false], lookups: 0 },
  ])("as $viewer, without $omits and $forbids", async ({ claims, lookups, ...switches }) => {
    const { linear, url, discussion } = await withIssue(switches);
    await discussion.put(PLAN);
    await discussion.put(PLAN);
    for (const by of ["bob", "guest"]) linear.say(url, "Mine\n\n`harness:plan`", { by });
    expect((await discussion.comments()).map(({ byApp }) => byApp)).toEqual([true, ...claims]);
    expect(linear.count("add comment")).toBe(1);
    if (lookups !== undefined) expect(linear.count("ReadViewer")).toBe(lookups);
  });

  test("from what the owner of its API key wrote by hand", async () => {
    const { linear, url, discussion } = await withIssue({ viewer: "ann" });
    await discussion.put(PLAN);
    linear.say(url, "/harness approve");
    expect(await discussion.comments()).toMatchObject([{ byApp: true }, { byApp: false, trusted: true }]);
  });
});
