import { describe, expect, test } from "vitest";
import { connectTo } from "../../support/trackers/index.js";
import { startTapd, SWITCHES } from "../../support/trackers/tapd.js";

const READY = "harness-ready";
const PNG = Buffer.from("not much of a picture");
const LIMITS = { maxBytes: 1000, signal: new AbortController().signal };
const RECORD = '{"note": "<!-- 好 --> &amp; 🎉",\n  "by": "@ann"}';

async function start(switches = {}, own = {}) {
  const site = await startTapd(switches);
  return { site, ...(await connectTo(site, own)) };
}

const failure = (code, words = "") => ({ code, message: expect.stringContaining(words) });
const refusing =
  (name, status) =>
  ({ operation }) =>
    operation === name ? { status, body: { status } } : undefined;

const ALL = Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, true]));
const WAYS = [
  ["no switch", {}],
  ...Object.keys(SWITCHES).map((name) => [name, { [name]: true }]),
  ["every switch", ALL],
];

describe.each(WAYS)("with %s", (_name, switches) => {
  const kinds = Object.keys(switches).length === 1 ? ["story"] : ["story", "bug"];

  test.each(kinds)("a %s is listed, commented on, given an index, moved and closed", async (kind) => {
    const { site, service, tracker, settings } = await start(switches);
    const html = '<p style="color:red">登录 🎉<!-- note --></p><pre><code class="language-js">a</code></pre>';
    const url = site.add({ kind, title: "修复", html, label: `前端|${READY}` });
    const item = await service.item(url);
    expect(item).toMatchObject({ url, title: "修复", labels: ["前端", READY], author: "ann", state: "open" });
    expect((await tracker.ready(settings)).issues).toMatchObject([{ url, body: item.body }]);

    const discussion = tracker.discussion({ issue_url: url });
    await discussion.put({ name: "record", markdown: "Draft" });
    await discussion.put({ name: "record", markdown: `\`\`\`\n${RECORD}\n\`\`\`` });
    await discussion.remove(await discussion.put({ name: "other", markdown: "Soon gone" }));
    site.say(url, "Thanks");
    expect(await discussion.comments()).toMatchObject([
      { body: `<!-- harness:record -->\n\`\`\`\n${RECORD}\n\`\`\``, author: "harness-bot" },
      { body: "Thanks", author: "ann", trusted: true, byApp: false },
    ]);

    for (const index of ["## 目标\n\n- one 🎉", "## 目标\n\n- two", null]) {
      await service.index.write(url, index);
      expect([await service.index.read(url), await service.item(url)]).toEqual([index, item]);
    }

    await service.setStatus(url, "待评审");
    await service.setStatus(url, site.reviewStatus);
    expect([site.status(url), site.count("update item")]).toEqual([site.reviewStatus, 4]);
    site.close(url);
    expect(await service.item(url)).toMatchObject({ state: "closed" });
    expect(await service.blockers(url)).toEqual([]);
  });

  test("neither a bad token nor a wrong address of the API makes an item missing", async () => {
    const site = await startTapd(switches);
    const url = site.add({});
    const read = async (own) => (await connectTo(site, own)).service.item(url);
    await expect(read({ token: "wrong" })).rejects.toMatchObject(failure("setting", "TAPD_TOKEN"));
    await expect(read({ token: "api-account:wrong" })).rejects.toMatchObject(failure("setting", "TAPD_TOKEN"));
    await expect(read({ api_url: `${site.url}/v2` })).rejects.toThrow("api_url");
    site.remove(url);
    expect(await read().catch(({ code }) => code)).toBe(switches.unknownIdIs404 ? "config" : null);
  });
});

describe("reading", () => {
  test("any address of an item gives the same item in one request, and its host is never asked", async () => {
    const { site, service } = await start();
    const url = site.add({});
    const short = `${site.files.url}/${site.place}/prong/stories/view/${url.slice(-7)}`;
    expect(await service.item(short)).toMatchObject({ url, body: "", labels: [], isReady: false });
    expect([site.count(), site.files.count()]).toEqual([1, 0]);
    expect(site.requests[0].url.searchParams.get("fields")).toContain("description");
  });

  test("only the id, name and status are required, and a reply about another item is refused", async () => {
    const { site, service } = await start();
    const url = site.add({});
    const answer = (id) =>
      (site.intercept = () => ({ body: { status: 1, data: [{ Story: { id, name: "a", status: "new" } }] } }));
    answer(url.slice(-19));
    expect(await service.item(url)).toMatchObject({ title: "a", body: "", author: null });
    for (const id of ["1", Number(url.slice(-19))]) {
      answer(id);
      await expect(service.item(url)).rejects.toMatchObject(failure("setting", "cannot read"));
    }
  });

  test("a rate limit in the body of an HTTP 200 is waited out", async () => {
    const { site, service } = await start();
    site.intercept = () => (site.count() === 1 ? { body: { status: 429, info: "Too many" } } : undefined);
    expect(await service.item(site.add({}))).toMatchObject({ state: "open" });
  });

  test("comments come in order over several pages, with a bug's remarks, and one that is too deep hides no other", async () => {
    const { site, service } = await start();
    const url = site.add({ kind: "bug" });
    const said = Array.from({ length: 200 }, (_, at) => `No. ${at}`);
    for (const text of said) site.say(url, text, { entry: text.endsWith("7") ? "bug_remark" : "bug" });
    site.say(url, "", { html: null });
    site.say(url, "", { html: "<div>".repeat(500) });
    expect((await service.comments(url)).map(({ body }) => body)).toEqual([
      ...said,
      expect.stringContaining("left out"),
    ]);
  });

  test.each([false, true])("a comment's times show an edit, whatever the zone (UTC: %s)", async (keepsUtc) => {
    const { site, service } = await start({ keepsUtc });
    const url = site.add({});
    site.say(url, "First");
    site.editComment(site.say(url, "Second"), { text: "Edited" });
    const [first, second] = await service.comments(url);
    expect([first.updatedAt > first.createdAt, second.updatedAt > second.createdAt]).toEqual([false, true]);
    expect(Math.round((first.createdAt - Date.now()) / 3_600_000) + 8).toBe(keepsUtc ? 0 : 8);
  });

  test("images are fetched by addresses that last, and the download gets no token", async () => {
    const { site, service } = await start();
    const url = site.add({ html: `<img src="${site.upload(PNG)}">` });
    site.attach(url, PNG);
    site.attach(url, PNG, { filename: "log.txt", content_type: "text/plain" });
    const attached = await service.attachments(url);
    expect(attached).toMatchObject([{ name: "screen.png" }]);
    const inline = /\((.*)\)/.exec((await service.item(url)).body)[1];
    for (const address of [inline, attached[0].address]) expect(await service.image(address, LIMITS)).toEqual(PNG);
    expect(site.files.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);

    const asked = site.count();
    for (const other of [inline.replace("https://www.tapd.cn", site.files.url), url, "a.png"])
      expect(await service.image(other, LIMITS)).toBeNull();
    expect([site.count(), site.files.count()]).toEqual([asked, 2]);
  });

  test("a story is blocked by its predecessors", async () => {
    const { site, service } = await start();
    const [url, open, done, later] = [site.add({}), site.add({}), site.add({ status: "resolved" }), site.add({})];
    for (const pair of [
      [url, open],
      [url, done],
      [later, url],
    ])
      site.block(...pair);
    const named = (item) => ({ name: `TAPD-${item.slice(-19)}`, id: `TAPD-${item.slice(-19)}` });
    expect(await service.blockers(url)).toEqual([
      { ...named(open), isClosed: false },
      { ...named(done), isClosed: true },
    ]);
  });
});

describe("statuses", () => {
  test.each([
    [{}, ["closed", "closed", "open", "open", "open"]],
    [{ basicCallsOnly: true }, ["closed", "open", "closed", "closed", "open"]],
  ])("the workflow's last steps close an item, or else the well-known ones: %j", async (switches, states) => {
    const { site, service } = await start(switches);
    const type = site.otherType;
    const urls = [
      { status: "status_4" },
      { type, status: "status_6" },
      { type, status: "resolved" },
      { kind: "bug", status: "resolved" },
      { status: "status_3" },
    ].map(site.add);
    expect(await Promise.all(urls.map(async (url) => (await service.item(url)).state))).toEqual(states);
  });

  test("an outage of the workflow closes nothing, and is not remembered", async () => {
    const { site, service } = await start();
    const url = site.add({ type: site.otherType, status: "resolved" });
    site.intercept = ({ operation }) =>
      operation === "last steps" ? { status: 429, headers: { "retry-after": "600" } } : undefined;
    await expect(service.item(url)).rejects.toMatchObject(failure("network"));
    site.intercept = undefined;
    await service.item(url);
    expect([(await service.item(url)).state, site.count("last steps")]).toEqual(["open", 2]);
  });

  test.each([{}, { needsType: true }, ALL])(
    "a key, a display name or a label makes an item ready: %#",
    async (switches) => {
      const { site, service } = await start(switches, { statuses: ["待开发", "可开工", "in_progress"] });
      const ready = [
        { status: "status_2", label: READY },
        { status: "status_2" },
        { type: site.otherType, status: "status_5" },
        { label: READY },
        { kind: "bug", status: "in_progress" },
      ].map(site.add);
      [{}, { status: "status_4", label: READY }, { kind: "bug" }].forEach(site.add);
      expect((await service.readyIn(site.place)).map(({ url }) => url)).toEqual(ready);
    },
  );

  test("what cannot be listed or read is a problem that hides nothing else", async () => {
    const { site, tracker, settings } = await start({}, { watch: ["999", "12345678"] });
    const deep = site.add({ label: READY, html: "<div>".repeat(500) });
    const urls = Array.from({ length: 101 }, () => site.add({ label: READY }));
    site.intercept = refusing("read bugs", 403);
    const { issues, problems } = await tracker.ready(settings);
    expect(issues.map(({ url }) => url)).toEqual(urls);
    expect(problems).toEqual(["items of 999", "bugs of 12345678", deep].map((words) => expect.stringContaining(words)));
  });

  test.each([false, true])(
    "a move that is not made is an error (answered with success: %s)",
    async (ignoresBadMoves) => {
      const { site, service } = await start({ ignoresBadMoves });
      const url = site.add({});
      await expect(service.setStatus(url, "Review")).rejects.toMatchObject(failure("config", "待评审 (status_3)"));
      await expect(service.setStatus(url, "已归档")).rejects.toMatchObject(failure("config", "workflow"));
      expect(site.status(url)).toBe("planning");
    },
  );

  test.each(["status_3", "待评审"])("%s is set though the account may not read the workflow", async (status) => {
    const { site, service } = await start();
    const url = site.add({});
    site.intercept = refusing("statuses", 403);
    await service.setStatus(url, status);
    expect(site.status(url)).toBe("status_3");
  });
});

describe("writing", () => {
  test("a comment carries the token's owner, the API account, or Harness", async () => {
    const site = await startTapd();
    const url = site.add({});
    const [personal, basic, nameless, wrong] = await Promise.all(
      [{}, { token: site.basic }, {}, { token: "a:b", watch: [] }].map(
        async (own) => (await connectTo(site, own)).service,
      ),
    );
    expect([await personal.account(), await basic.account()]).toEqual(["harness-bot", "api-account"]);
    await expect(wrong.account()).rejects.toMatchObject(failure("setting"));
    await personal.addComment(url, "a");
    site.intercept = refusing("who am I", 403);
    for (const service of [personal, basic, nameless]) await service.addComment(url, "a");
    expect(site.comments(url).map(({ author }) => author)).toEqual([
      "harness-bot",
      "harness-bot",
      "api-account",
      "Harness",
    ]);
  });

  test("a comment that a person deleted can be removed, but a refused removal is an error", async () => {
    const { site, service } = await start();
    const url = site.add({});
    const [gone, kept] = [await service.addComment(url, "a"), await service.addComment(url, "b")];
    site.deleteComment(gone);
    await service.removeComment(url, gone);
    site.intercept = refusing("edit comment", 403);
    await expect(service.removeComment(url, kept)).rejects.toMatchObject(failure("setting"));
  });

  test.each(["汉", "&", "🎉"])("a very long comment of %j fits, and keeps its name", async (piece) => {
    const { site, tracker } = await start();
    const discussion = tracker.discussion({ issue_url: site.add({}) });
    await discussion.put({ name: "long", markdown: piece.repeat(40_000) });
    expect((await discussion.comments())[0].body).toMatch(/^<!-- harness:long -->/);
  });
});

describe("the index in the description", () => {
  test.each([null, "no tags\nbut lines", "<pre>open", "<table><tr><td>open", "<p>Harness memory index ends.</p>"])(
    "leaves %j as it is",
    async (html) => {
      const { site, service } = await start();
      const url = site.add({ html });
      const item = await service.item(url);
      const index = "a\n\nHarness memory index ends.\n\nb";
      await service.index.write(url, index);
      await service.index.write(url, index);
      expect([await service.index.read(url), await service.item(url), site.count("update item")]).toEqual([
        index,
        item,
        1,
      ]);
      await service.index.write(url, null);
      expect(site.description(url)).toBe(html ?? "");
    },
  );

  test("is found after an editor has restyled it, and replaced between what people wrote", async () => {
    const { site, service } = await start();
    const url = site.add({});
    await service.index.write(url, "old");
    const restyled = site
      .description(url)
      .replace(/<p>(.*?)<\/p>/g, (_, text) => `<p class=a><span>${text.replace(" ", "&nbsp;")}</span></p>`);
    const [above, below] = ["<DIV id='a'>Above</DIV>", "<p>Below<!-- mine --></p>"];
    site.edit(url, { html: above + restyled + below });
    expect([await service.index.read(url), (await service.item(url)).body]).toEqual(["old", "Above\n\nBelow"]);
    await service.index.write(url, "new");
    expect([await service.index.read(url), (await service.item(url)).body]).toEqual(["new", "Above\n\nBelow"]);
    expect(site.description(url)).toMatch(new RegExp(`^${above}.*new.*${below}$`));
  });

  test("takes nothing of a person's when its last line was deleted", async () => {
    const { site, service } = await start();
    const url = site.add({});
    await service.index.write(url, "old");
    site.edit(url, { html: site.description(url).replace("Harness memory index ends.", "Mine") });
    await service.index.write(url, "new");
    expect([await service.index.read(url), (await service.item(url)).body]).toEqual([
      "new",
      expect.stringMatching(/Mine$/),
    ]);
  });

  test("a write that a person's edit undoes is an error, and the edit stays", async () => {
    const { site, service } = await start();
    const url = site.add({ body: "First" });
    await service.index.write(url, "old");
    const html = site.description(url).replace("First", "Second");
    site.intercept = ({ when, operation }) =>
      void (when === "after" && operation === "update item" && site.edit(url, { html }));
    await expect(service.index.write(url, "new")).rejects.toMatchObject(failure("network"));
    expect(site.description(url)).toBe(html);
  });

  test.each([false, true])("one that does not fit loses nothing (TAPD cuts it: %s)", async (cutsLongText) => {
    const { site, service } = await start({ cutsLongText });
    const url = site.add({});
    await service.index.write(url, "old");
    const html = `${site.description(url)}<p>${"mine ".repeat(13_000)}</p>`;
    site.edit(url, { html });
    await expect(service.index.write(url, "new ".repeat(200))).rejects.toMatchObject(failure("config"));
    expect(site.description(url)).toBe(html);
  });
});
