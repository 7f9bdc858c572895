import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { githubTracker } from "../../actions/lib/trackers/github/tracker.js";
import { localTracker } from "../../actions/lib/trackers/local/tracker.js";
import { trustedAmong } from "../../actions/lib/trackers/tracker.js";
import { startGitHub } from "../support/github/index.js";
import { tempDir, writeFiles } from "../support/repository.js";
import { connectTo } from "../support/trackers/index.js";
import { startJira } from "../support/trackers/jira.js";
import { startLinear } from "../support/trackers/linear.js";
import { startTapd } from "../support/trackers/tapd.js";
import { connect } from "./github/connect.js";

const DEFAULTS = configSchema.parse({}).tracker;
const READY = "harness-ready";
const TEXT = { title: "修复登录", body: "Log in with `$(id)`." };

/**
 * A new tracker adds a row. `start` returns the tracker with no issues, and the means to act on it as a trusted person:
 * `add` returns the `target` by which a person names the new issue, and `edit` and `remove` take that target.
 *
 * A tracker that `withdraws` also returns `close` and `unlabel`. One that `hasAccounts` returns the `owner` and
 * `stranger` logins, `say` and `label`, and its actions take `by`.
 */
const TRACKERS = [
  { name: "GitHub", start: onGitHub, withdraws: true, hasAccounts: true, hasComments: true, trustsNames: true },
  { name: "local files", start: inFiles, withdraws: false, hasAccounts: false, hasComments: false },
  { name: "TAPD", start: external(startTapd), withdraws: true, hasAccounts: false, hasComments: true },
  { name: "Jira", start: external(startJira), withdraws: true, hasAccounts: true, hasComments: true },
  { name: "Linear", start: external(startLinear), withdraws: true, hasAccounts: true, hasComments: true },
];

const refOf = ({ id, url }) => ({ issue_id: id, issue_url: url });

function external(startSite) {
  return async () => {
    const site = await startSite();
    return { ...site, ...(await connectTo(site)) };
  };
}

async function onGitHub() {
  const github = await startGitHub();
  github.addUser("stranger", "none");
  return {
    tracker: githubTracker(connect(github).tracker),
    owner: "maintainer",
    stranger: "stranger",
    add({ label, ...fields }) {
      const { number } = github.openIssue(fields).issue;
      github.labelIssue(number, label);
      return String(number);
    },
    edit: (target, change) => github.editIssue(Number(target), change),
    remove: (target) => github.deleteIssue(Number(target)),
    say: (target, text, by) => github.addComment(Number(target), text, by),
    label: (target, by) => github.labelIssue(Number(target), READY, by),
    close: (target) => github.closeIssue(Number(target)),
    unlabel: (target) => github.unlabelIssue(Number(target), READY),
  };
}

function inFiles() {
  const dir = tempDir();
  let count = 0;
  function write(path, { title, body, label = READY }) {
    writeFiles(dir, { [path]: `---\ntitle: ${title}\nlabels: ${label}\n---\n${body}\n` });
    return join(dir, path);
  }
  return {
    tracker: localTracker(dir),
    add: (fields) => write(`${DEFAULTS.local_dir}/${++count}.md`, fields),
    edit: (target, change) => write(target.slice(dir.length + 1), change),
    remove: (target) => rmSync(target),
  };
}

describe.each(TRACKERS)("the tracker for $name", ({ withdraws, hasAccounts, hasComments, trustsNames, ...row }) => {
  let settings;
  async function start() {
    const site = await row.start();
    settings = site.settings ?? DEFAULTS;
    return site;
  }

  async function withIssue(fields = {}) {
    const site = await start();
    const target = await site.add({ ...TEXT, label: READY, ...fields });
    return { ...site, target, issue: await site.tracker.named(target, settings) };
  }

  test("reads a named issue, which needs no ready label", async () => {
    const { issue } = await withIssue({ label: "bug" });
    expect(issue).toMatchObject({ ...TEXT, id: expect.stringMatching(/^[^/]+$/), state: "open", labels: ["bug"] });
  });

  test("refuses the name of an issue that does not exist", async () => {
    const { tracker, target, remove } = await withIssue();
    await remove(target);
    await expect(tracker.named(target, settings)).rejects.toMatchObject({ code: "config" });
  });

  test("finds an issue again by its id, and sees an edit", async () => {
    const { tracker, target, issue, edit } = await withIssue();
    expect(await tracker.current(refOf(issue), settings)).toEqual(issue);
    const change = { title: "Another title", body: "Another body" };
    await edit(target, change);
    expect(await tracker.current(refOf(issue), settings)).toEqual({ ...issue, ...change });
  });

  test("lists the issues that ask for a run, in order", async () => {
    const { tracker, add } = await start();
    expect(await tracker.ready(settings)).toEqual({ issues: [], problems: [] });
    const first = await add({ ...TEXT, label: READY });
    await add({ ...TEXT, label: "bug" });
    const last = await add({ ...TEXT, label: READY });
    const issues = [await tracker.named(first, settings), await tracker.named(last, settings)];
    expect(await tracker.ready(settings)).toEqual({ issues, problems: [] });
    expect(issues[0].id).not.toBe(issues[1].id);
  });

  test("a ready issue is vouched for at a fixed time, and is not withdrawn", async () => {
    const { tracker, issue } = await withIssue();
    const at = await tracker.vouchedAt(issue, settings);
    expect(at).toBeInstanceOf(Date);
    expect(await tracker.whyWithdrawn(refOf(issue), settings, { needsLabel: true })).toBeNull();
    expect(await tracker.vouchedAt(issue, settings)).toEqual(at);
  });

  test("withdraws a deleted issue, if it withdraws any", async () => {
    const { tracker, target, issue, remove } = await withIssue();
    await remove(target);
    expect(await tracker.whyWithdrawn(refOf(issue), settings)).toEqual(withdraws ? expect.any(String) : null);
  });

  test("has a discussion only if issues have comments", async () => {
    const { tracker, issue } = await withIssue();
    expect(tracker.discussion(refOf(issue)) !== null).toBe(hasComments);
  });

  if (withdraws) {
    test("a closed issue is withdrawn, is not ready, and cannot be named", async () => {
      const { tracker, target, issue, close } = await withIssue();
      await close(target);
      expect(await tracker.whyWithdrawn(refOf(issue), settings)).toEqual(expect.any(String));
      expect((await tracker.ready(settings)).issues).toEqual([]);
      await expect(tracker.named(target, settings)).rejects.toMatchObject({ code: "config" });
      await expect(tracker.current(refOf(issue), settings)).rejects.toMatchObject({ code: "config" });
    });

    test("removing the label withdraws only a run that needs it", async () => {
      const { tracker, target, issue, unlabel } = await withIssue();
      await unlabel(target);
      expect(await tracker.whyWithdrawn(refOf(issue), settings)).toBeNull();
      expect(await tracker.whyWithdrawn(refOf(issue), settings, { needsLabel: true })).toEqual(expect.any(String));
    });
  }

  if (withdraws && !trustsNames) {
    test("an item that has left a watched status is not withdrawn", async () => {
      const { tracker, issue, name } = await withIssue({ label: "bug" });
      const byStatus = { [name]: { ...settings[name], statuses: ["Ready"] } };
      expect(await tracker.whyWithdrawn(refOf(issue), byStatus, { needsLabel: true })).toBeNull();
    });
  }

  if (hasAccounts && trustsNames) {
    test("trusts the owner, but no stranger or unknown account", async () => {
      const { tracker, owner, stranger } = await start();
      const answers = [owner, stranger, "nobody-at-all"].map((login) => tracker.isTrusted(login));
      expect(await Promise.all(answers)).toEqual([true, false, false]);
    });
  }

  if (hasAccounts) {
    test("believes the owner's comments, and no stranger's", async () => {
      const { tracker, target, issue, say, stranger } = await withIssue();
      await say(target, "From the owner");
      await say(target, "From a stranger", { by: stranger });
      const believed = await trustedAmong(tracker, await tracker.discussion(refOf(issue)).comments(), 10);
      expect(believed.map(({ body }) => body)).toEqual(["From the owner"]);
    });

    test("a stranger's label vouches for nothing", async () => {
      const { tracker, target, label, stranger } = await withIssue({ label: "bug" });
      await label(target, { by: stranger });
      expect(await tracker.vouchedAt(await tracker.named(target, settings), settings)).toBeNull();
    });

    test("a stranger's comment that claims a name is left alone", async () => {
      const { tracker, target, issue, say, stranger } = await withIssue();
      await say(target, "<!-- harness:report -->\nMine\n\nharness:report", { by: stranger });
      const discussion = tracker.discussion(refOf(issue));
      await discussion.put({ name: "report", markdown: "Found it" });
      expect((await discussion.comments()).map(({ body }) => /Mine/.test(body))).toEqual([true, false]);
    });

    test("a stranger's issue is vouched for until the stranger edits it", async () => {
      const { tracker, add, edit, stranger } = await start();
      const target = await add({ ...TEXT, label: READY, by: stranger });
      const vouchedAt = async () => tracker.vouchedAt(await tracker.named(target, settings), settings);
      expect(await vouchedAt()).toBeInstanceOf(Date);
      await edit(target, { body: "Another body", by: stranger });
      expect(await vouchedAt()).toBeNull();
    });
  } else {
    test("trusts any name only if it has no comments to put one on", async () => {
      expect(await (await start()).tracker.isTrusted("anyone")).toBe(!hasComments);
    });
  }

  if (hasComments) {
    test("keeps one comment of each name, which reads back behind its marker", async () => {
      const { tracker, issue } = await withIssue();
      const discussion = tracker.discussion(refOf(issue));
      const progress = await discussion.put({ name: "progress", markdown: "Planning" });
      const report = await discussion.put({ name: "report", markdown: "Found it" });
      expect(await discussion.put({ name: "progress", markdown: "Done" })).toBe(progress);
      expect(await discussion.comments()).toMatchObject([
        { id: progress, body: "<!-- harness:progress -->\nDone" },
        { id: report, body: "<!-- harness:report -->\nFound it" },
      ]);
      expect(await discussion.reporter()).toBe(issue.author);
    });

    test("a removed comment can be removed again, and put again under its stale id", async () => {
      const { tracker, issue } = await withIssue();
      const discussion = tracker.discussion(refOf(issue));
      const knownId = await discussion.put({ name: "progress", markdown: "Planning" });
      await discussion.remove(knownId);
      await discussion.remove(knownId);
      expect(await discussion.comments()).toEqual([]);
      const id = await discussion.put({ name: "progress", markdown: "Done", knownId });
      expect(await discussion.comments()).toMatchObject([{ id }]);
    });
  }
});
