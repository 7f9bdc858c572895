import { expect, test } from "vitest";
import { issueFromPayload } from "../../../actions/lib/trackers/github/issues.js";
import { git } from "../../support/repository.js";
import { connect, DRAFT, failOnce, LABELS, showProgress, standIn } from "./connect.js";

const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

async function readyToPublish(settings) {
  const context = await standIn(settings);
  context.github.commit(DRAFT.head, { "a.txt": "a" });
  return context;
}

test("editing a known comment takes one request", async () => {
  const { github, tracker } = await standIn();
  const id = await showProgress(tracker, 1, "Planning", null);
  const before = github.count();
  await showProgress(tracker, 1, "x".repeat(70_000), id);
  expect(github.count() - before).toBe(1);
  expect(github.comments(1)[0].body).toContain("characters cut");
});

test("finds its comment behind 300 others", async () => {
  const { github, tracker } = await standIn();
  for (let count = 0; count < 300; count++) github.addComment(1, "+1", { by: "stranger" });
  const id = await showProgress(tracker, 1, "Planning", null);
  expect(await showProgress(tracker, 1, "Done", null)).toBe(id);
  expect(github.count("issues/create-comment")).toBe(1);
});

const FAULTS = [
  ["before", { status: 502 }, 2],
  ["after", { status: 502 }, 1],
  ["after", "drop", 1],
  ["after", "cut", 1],
];

test.each(FAULTS)("a fault %s the request (%j) makes one comment and one pull request", async (when, fault, posts) => {
  const { github, tracker } = await readyToPublish();
  failOnce(github, "issues/create-comment", when, fault);
  const id = await showProgress(tracker, 1, "Planning", null);
  failOnce(github, "pulls/create", when, fault);
  const url = await tracker.publish(DRAFT);
  expect(github.comments(1)).toMatchObject([{ id }]);
  expect(github.pulls()).toMatchObject([{ html_url: url }]);
  expect([github.count("issues/create-comment"), github.count("pulls/create")]).toEqual([posts, posts]);
});

test("a list that breaks off is asked for again, not read as empty", async () => {
  const { github, tracker } = await standIn();
  github.labelIssue(1);
  failOnce(github, "issues/list-for-repo", "after", "cut");
  expect(await tracker.labelled(LABELS, ["open"])).toHaveLength(1);
});

test("an outage that outlasts the retries is a network failure", async () => {
  const { github, tracker } = await standIn();
  github.intercept = ({ operation }) => (operation === "issues/list-comments" ? undefined : { status: 503 });
  await Promise.all([
    expect(tracker.issue(1)).rejects.toMatchObject(failure("network", "issue #1")),
    expect(showProgress(tracker, 1, "Planning", null)).rejects.toMatchObject(failure("network", "issue #1")),
  ]);
  expect([github.count("issues/get"), github.count("issues/create-comment")]).toEqual([4, 4]);
});

test("waits out a short rate limit, and gives up at once on a long one", async () => {
  const { github, tracker, warnings } = await standIn();
  const secondary = { status: 403, message: "You have exceeded a secondary rate limit", headers: { "retry-after": 1 } };
  failOnce(github, "issues/create-comment", "before", secondary);
  await showProgress(tracker, 1, "Planning", null);
  expect(github.comments(1)).toHaveLength(1);
  expect(warnings).toEqual([expect.stringContaining("Waiting 1 s")]);

  const headers = { "x-ratelimit-remaining": 0, "x-ratelimit-reset": Math.floor(Date.now() / 1000) + 3000 };
  github.intercept = () => ({ status: 403, message: "API rate limit exceeded for installation", headers });
  await expect(tracker.issue(1)).rejects.toMatchObject(failure("network", "rate limit"));
  expect(github.count("issues/get")).toBe(1);
});

test.each([
  ["issues: read", (tracker) => tracker.issue(1)],
  ["issues: write", (tracker) => showProgress(tracker, 1, "Planning", null)],
  ["pull-requests: write", (tracker) => tracker.publish(DRAFT)],
  ["actions: write", (tracker) => tracker.dispatch("harness.yml", "main", {})],
  ["actions: write", (tracker) => tracker.cancelWorkflowRun(1, false)],
  ["actions: read", (tracker) => tracker.workflowRun(1)],
])("names the missing permission %s", async (permission, call) => {
  const { tracker } = await standIn({ deniedPermissions: [permission] });
  await expect(call(tracker)).rejects.toMatchObject(failure("setting", `\`${permission}\``));
});

test("names the setting that forbids pull requests, which a publishing token does not need", async () => {
  const { github, tracker } = await readyToPublish({ actionsMayOpenPulls: false });
  const setting = failure("setting", "Allow GitHub Actions to create and approve pull requests");
  await expect(tracker.publish(DRAFT)).rejects.toMatchObject(setting);
  expect(github.count("pulls/create")).toBe(1);
  await expect(connect(github, { publishToken: async () => null }).tracker.publish(DRAFT)).rejects.toMatchObject(
    setting,
  );

  const publishing = connect(github, { publishToken: async () => github.addUser("release[bot]", "write") }).tracker;
  await publishing.publish(DRAFT);
  await showProgress(publishing, 1, "Done", null);
  expect(github.pulls()).toMatchObject([{ user: { login: "release[bot]" } }]);
  expect(github.comments(1)).toMatchObject([{ user: { login: "github-actions[bot]" } }]);
});

test("never adopts a fork's pull request or a closed one, and closes a duplicate", async () => {
  const { github, tracker } = await readyToPublish();
  github.openPull({ head: DRAFT.head, by: "stranger", fork: true });
  github.closeIssue(github.openPull({ head: DRAFT.head }).number);
  expect(await tracker.publish(DRAFT)).toMatch(/\/pull\/4$/);
  github.openPull({ head: DRAFT.head });
  expect(await tracker.publish(DRAFT)).toMatch(/\/pull\/4$/);
  expect(github.pulls().map(({ state }) => state)).toEqual(["open", "closed", "open", "closed"]);
});

test("passes on GitHub's reason for refusing a pull request", async () => {
  const { github, tracker } = await standIn();
  git(github.gitDir, "branch", DRAFT.head);
  await expect(tracker.publish(DRAFT)).rejects.toMatchObject(failure("setting", "No commits between"));
});

test("a deleted issue is missing, and a payload without one is refused", async () => {
  const { github, tracker } = await standIn();
  github.deleteIssue(1);
  expect(await tracker.issue(1)).toBeNull();
  expect(() => issueFromPayload(undefined)).toThrow("holds no issue");
});
