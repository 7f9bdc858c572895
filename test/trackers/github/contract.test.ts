import { beforeAll, describe, expect, test } from "vitest";
import { issueFromPayload } from "../../../actions/lib/trackers/github/issues.js";
import { startGitea } from "../../support/gitea.js";
import { startGitHub } from "../../support/github/index.js";
import { lacks } from "../../support/programs.js";
import { connect, DRAFT, LABELS, showProgress } from "./connect.js";

function contract(createHost) {
  async function start(options) {
    const host = await createHost(options);
    return { host, ...connect(host) };
  }

  test("reads an issue as its webhook sends it, and the default branch", async () => {
    const { host, tracker } = await start({ defaultBranch: "trunk" });
    const event = await host.openIssue({ title: "修复登录", labels: ["bug"] });
    const url = `${host.serverUrl}/${host.repo}/issues/1`;
    const issue = { id: "GH-1", number: 1, url, title: "修复登录", body: "", state: "open", labels: ["bug"] };
    expect(await tracker.issue(1)).toEqual({ ...issue, author: "maintainer" });
    expect(issueFromPayload(event.issue)).toEqual(await tracker.issue(1));
    expect(await tracker.issue(2)).toBeNull();
    expect(await tracker.defaultBranch()).toBe("trunk");
  });

  test("lists the issues with any of the labels, oldest first, over several pages", async () => {
    const { host, tracker } = await start();
    await host.openIssue({ labels: ["ready, set"] });
    for (let count = 0; count < 32; count++) await host.openIssue({ labels: LABELS });
    await host.labelIssue(2, "ready, set");
    await host.openIssue({ labels: ["bug"] });
    await host.closeIssue(3);

    const numbers = async (...query) => (await tracker.labelled(...query)).map(({ number }) => number);
    const all = Array.from({ length: 33 }, (_, index) => index + 1);
    expect(await numbers([...LABELS, "ready, set"], ["open", "closed"])).toEqual(all);
    expect(await numbers(LABELS, ["open"])).toEqual([2, ...all.slice(3)]);
    expect(await numbers(["unused"], ["open"])).toEqual([]);
  });

  test("opens a sub-issue once, and reads its order from its text", async () => {
    const { host, tracker } = await start();
    await host.openIssue();
    const parent = { issue_id: "GH-1", trace_id: "abc", started_at: new Date().toISOString() };
    const draft = { position: 1, title: "First", markdown: "Do it.", labels: LABELS, blockedBy: [] };
    const first = await tracker.openSubIssue(parent, draft);
    const next = { ...draft, position: 2, title: "Second", blockedBy: [first] };
    const second = await tracker.openSubIssue(parent, next);

    expect(await tracker.openSubIssue(parent, next)).toMatchObject(second);
    expect(await tracker.issue(3)).toMatchObject({ title: "Second", body: second.body });
    expect(await tracker.issue(4)).toBeNull();
    expect(await tracker.blockers(await tracker.issue(3))).toEqual([{ name: "#2", id: "GH-2" }]);
    await host.closeIssue(2);
    expect(await tracker.blockers(await tracker.issue(3))).toEqual([]);
  });

  test("knows who has write access", async () => {
    const { host, tracker } = await start();
    await host.addUser("writer", "write");
    await host.addUser("reader", "read");
    const answers = ["maintainer", "writer", "reader", "nobody-at-all"].map((login) => tracker.canWrite(login));
    expect(await Promise.all(answers)).toEqual([true, true, false, false]);
  });

  test("a label vouches for an issue only while its applier has write access", async () => {
    const { host, tracker } = await start();
    await host.addUser("writer", "write");
    await host.openIssue();
    const vouched = async () => (await tracker.vouchedAt(await tracker.issue(1), LABELS)) !== null;
    expect(await vouched()).toBe(false);
    await host.labelIssue(1, "harness-ready", { by: "writer" });
    expect(await vouched()).toBe(true);
    await host.addUser("writer", "read");
    expect(await vouched()).toBe(false);
    await host.unlabelIssue(1);
    await host.labelIssue(1);
    expect(await vouched()).toBe(true);
  });

  test("a stranger's edit after the label voids it", async () => {
    const { host, tracker } = await start();
    await host.addUser("stranger", "none");
    for (const change of [{ title: "Other" }, { body: "Other" }]) {
      const { issue } = await host.openIssue({ by: "stranger" });
      await host.labelIssue(issue.number);
      await host.editIssue(issue.number, { ...change, by: "stranger" });
      expect(await tracker.vouchedAt(await tracker.issue(issue.number), LABELS)).toBeNull();
    }
  });

  test("keeps one progress comment, and makes it again when it is deleted", async () => {
    const { host, tracker } = await start();
    await host.openIssue();
    const id = await showProgress(tracker, 1, "Planning", null);
    expect(await showProgress(tracker, 1, "Executing", id)).toBe(id);
    expect(await showProgress(tracker, 1, "Reviewing", null)).toBe(id);
    expect(await host.comments(1)).toMatchObject([{ id, body: expect.stringMatching(/^<!--.*-->\nReviewing$/) }]);

    await host.deleteComment(id);
    const again = await showProgress(tracker, 1, "Done", id);
    expect(await host.comments(1)).toMatchObject([{ id: again, body: expect.stringContaining("Done") }]);
  });

  test("mends duplicates, and leaves alone a stranger's copy and a maintainer's quote", async () => {
    const { host, tracker } = await start();
    await host.addUser("stranger", "none");
    await host.openIssue();
    const first = await showProgress(tracker, 1, "Planning", null);
    const [{ body }] = await host.comments(1);
    await host.deleteComment(first);
    await host.addComment(1, body, { by: "stranger" });
    await host.addComment(1, `> ${body}`);
    const oldest = await host.addComment(1, body);
    await host.addComment(1, body);

    expect(await showProgress(tracker, 1, "Done", null)).toBe(oldest.id);
    const bodies = (await host.comments(1)).map((comment) => comment.body);
    expect(bodies).toEqual([body, `> ${body}`, expect.stringContaining("Done")]);
  });

  test("jobs that comment at once end with one comment", async () => {
    const { host, tracker } = await start();
    await host.openIssue();
    const ids = await Promise.all([1, 2, 3].map(() => showProgress(tracker, 1, "Planning", null)));
    expect(await host.comments(1)).toMatchObject([{ id: ids[0] }]);
    expect(new Set(ids).size).toBe(1);
  });

  test("opens one pull request for a branch, then updates it; it is no issue", async () => {
    const { host, tracker } = await start();
    const base = "release/1.x+fix#2";
    await host.commit(base, {});
    for (const head of ["other", DRAFT.head]) await host.commit(head, { "a.txt": head });
    await tracker.publish({ ...DRAFT, head: "other", title: "长".repeat(300) });
    const url = await tracker.publish({ ...DRAFT, base });
    expect(await tracker.publish({ ...DRAFT, base, body: "New evidence" })).toBe(url);
    expect(await host.pulls()).toMatchObject([
      { title: expect.stringMatching(/^长+…$/), body: DRAFT.body },
      { html_url: url, title: DRAFT.title, body: "New evidence", head: { ref: DRAFT.head }, base: { ref: base } },
    ]);

    await host.labelIssue(2);
    expect(await tracker.issue(2)).toBeNull();
    expect(await tracker.labelled(LABELS, ["open"])).toEqual([]);
  });

  test("reads the history, finds no shared files, and takes a status and a label", async () => {
    const { host, tracker } = await start();
    const commit = await host.commit(DRAFT.head, { "a.txt": "a" }, "feat: add a\n\nBecause.");
    const url = await tracker.publish(DRAFT);

    expect((await tracker.recentCommits(commit, 50))[0].subject).toBe("feat: add a");
    expect(await tracker.sharedFiles()).toEqual([]);
    await expect(tracker.setStatus({ commit, state: "success", description: "🎉".repeat(200), url })).resolves.toBe();
    // Gitea ignores a label that the repository does not have yet.
    await host.openIssue({ labels: LABELS });
    await tracker.addLabels(1, LABELS);
    expect(await host.pulls()).toMatchObject([{ labels: [{ name: LABELS[0] }] }]);
  });

  test("the job that loses the race to publish adopts the winner's pull request", async () => {
    const { host, tracker } = await start();
    await host.commit(DRAFT.head, { "a.txt": "a" });
    const urls = await Promise.all([tracker.publish(DRAFT), tracker.publish(DRAFT)]);
    const open = (await host.pulls()).filter(({ state }) => state === "open");
    expect(open.map((pull) => pull.html_url)).toEqual([urls[0]]);
    expect(urls[1]).toBe(urls[0]);
  });

  test("a wrong token is a setting to mend", async () => {
    const { host } = await start();
    const { tracker } = connect(host, { token: "wrong" });
    const failure = { code: "setting", message: expect.stringMatching(/wrong or expired.*`issues: write`/) };
    await expect(showProgress(tracker, 1, "Planning", null)).rejects.toMatchObject(failure);
  });
}

describe("the tracker on the GitHub stand-in", () => {
  contract((options) => startGitHub({ pageSize: 30, ...options }));
});

describe.skipIf(lacks("the tracker on Gitea", "gitea"))("the tracker on Gitea", () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
    return gitea.stop;
  });
  contract((options) => gitea.createRepository(options));
});
