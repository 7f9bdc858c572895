import { describe, expect, test } from "vitest";
import { itemAt } from "../../../actions/lib/trackers/external/all.js";
import { Site } from "../../../actions/lib/trackers/jira/site.js";
import { doc, node, p } from "../../support/trackers/adf.js";
import { connectTo } from "../../support/trackers/index.js";
import { READY, withIssue } from "./connect.js";

const ACME = "https://acme.atlassian.net";
const LIMITS = { maxBytes: 1000, signal: new AbortController().signal };
const PNG = Buffer.from("an image");

const failure = (code, words = "") => ({ code, message: expect.stringContaining(words) });
const keysOf = (items) => items.map(({ url }) => url.split("/").at(-1));
const showing = (alt) =>
  doc(p("See"), node("mediaSingle", [node("media", undefined, { id: "9f", type: "file", alt })]));

describe("addresses", () => {
  test.each([
    ["/browse/eng-7/?focusedCommentId=1#x", "JIRA-ENG-7"],
    ["/jira/software/projects/ENG/boards/1?selectedIssue=ENG-7", "JIRA-ENG-7"],
    ["/jira/software/c/projects/ENG/issues/ENG-7", "JIRA-ENG-7"],
    ["/jira/servicedesk/projects/IT_2/queues/custom/3/IT_2-7", "JIRA-IT_2-7"],
    ["/browse/ENG", undefined],
    ["/browse/ENG-7%2F..", undefined],
    ["/wiki/spaces/ENG/pages/1/Plan-7", undefined],
  ])("%s is the run %s", (path, id) => {
    expect(itemAt(ACME + path)?.id).toBe(id);
  });

  test("a site takes only its own addresses, and needs no request to tell", async () => {
    const site = new Site({ base: ACME, baseUrl: () => expect.unreachable() });
    expect(await site.keyAt("https://ACME.atlassian.net/browse/ENG-1")).toBe("ENG-1");
    for (const host of ["other.atlassian.net", "acme.atlassian.net.evil.test", "acme.atlassian.net@evil.test"])
      await expect(site.keyAt(`https://${host}/browse/ENG-1`)).rejects.toMatchObject(failure("config", ACME));
  });

  test("a foreign host's address reads and writes nothing", async () => {
    const { jira, service } = await withIssue();
    const url = `${jira.media.url}/browse/ENG-1`;
    for (const call of ["item", "comments", "addComment", "setStatus", "vouchedAt", "attachments", "blockers"])
      await expect(service[call](url, "Done")).rejects.toMatchObject(failure("config", "is not on the Jira site"));
    expect(jira.count() + jira.media.count()).toBe(0);
  });

  test.each([[[]], [["server info"]]])("a gateway gives the site's pages, when it refuses %j", async (refuses) => {
    const gateway = { site: ACME, prefix: "/ex/jira/1a2b", refuses };
    const { jira, service } = await withIssue(gateway, { token: "jira-oauth-0123456789" });
    const other = service.item("https://other.atlassian.net/browse/ENG-1");
    await expect(other).rejects.toMatchObject(failure("config", ACME));
    expect(jira.count("read issue")).toBe(refuses.length);
    const item = await service.item(`${ACME}/jira/software/projects/ENG/boards/1?selectedIssue=eng-1`);
    expect(item.url).toBe(`${ACME}/browse/ENG-1`);
    expect(await service.readyIn("ENG")).toEqual([item]);
    expect(jira.count("server info")).toBe(1);
  });

  test("a proxy that names no site takes any site's address, and api_url may end in the API's path", async () => {
    const { jira } = await withIssue();
    const { service } = await connectTo(jira, { api_url: `${jira.url}/rest/api/3/` });
    expect(await service.item(`${ACME}/browse/ENG-1`)).toMatchObject({ url: `${ACME}/browse/ENG-1`, body: "Log in" });
  });

  test.each([
    [100, 0],
    [1, 2],
  ])("a moved issue has its former ids, when %i changes come with it", async (expandsChanges, pages) => {
    const { jira, url, service } = await withIssue({ expandsChanges });
    const { formerIds } = await service.item(jira.move(jira.move(url, "OPS"), "NEW"));
    expect([formerIds.toSorted(), jira.count("read changelog")]).toEqual([["JIRA-ENG-1", "JIRA-OPS-1"], pages]);
  });

  test("a moved issue keeps its run and its comments", async () => {
    const { jira, url, tracker, discussion } = await withIssue();
    const id = await discussion.put({ name: "plan", markdown: "Planned" });
    const moved = jira.move(url, "OPS");
    const run = { issue_id: "JIRA-ENG-1", issue_url: url };
    expect(await tracker.current(run)).toMatchObject({ id: "JIRA-ENG-1", url: moved });
    expect(await discussion.put({ name: "plan", markdown: "Planned" })).toBe(id);
  });
});

describe("failures", () => {
  test.each(["anonymous", "silent", "refused"])("a bad token, when %s, never means missing", async (badToken) => {
    const { service, url } = await withIssue({ badToken }, { token: "bot@example.com:expired" });
    const calls = [
      service.account(),
      service.item(url),
      service.readyIn("ENG"),
      service.comments(url),
      service.removeComment(url, "1"),
    ];
    for (const error of await Promise.all(calls.map((call) => call.catch((thrown) => thrown))))
      expect(error).toMatchObject(failure("setting", "JIRA_TOKEN"));
  });

  test("a token that expires during a run does not withdraw its issue", async () => {
    const { jira, service, url } = await withIssue({ badToken: "silent" });
    expect(await service.account()).toBe("bot");
    jira.intercept = ({ headers }) => void (headers.authorization = "Basic expired");
    await expect(service.item(url)).rejects.toMatchObject(failure("setting"));
  });

  test.each([401, 403, 404])(
    "a token that gets %i for who it is can still tell what is missing",
    async (refusesWith) => {
      const { jira, service, url } = await withIssue({ refuses: ["who am I"], refusesWith });
      jira.remove(url);
      expect(await service.item(url)).toBeNull();
      expect(await service.readyIn("ENG")).toEqual([]);
      expect(await service.account()).toContain("read:jira-user");
    },
  );

  test.each([
    ["a page that is not Jira's", { status: 404, raw: "<html>Not found</html>" }, "config"],
    ["a login page", { raw: "<html>Log in</html>" }, "setting"],
    ["an empty reply", { body: {} }, "setting"],
    ["a long rate limit", { status: 429, headers: { "retry-after": "600" } }, "network"],
  ])("%s is a failure, and no missing issue", async (_, reply, code) => {
    const { jira, service, url } = await withIssue();
    jira.intercept = () => reply;
    await expect(service.item(url)).rejects.toMatchObject({ code });
  });
});

describe("listing", () => {
  test.each([true, false])("pages through labels and statuses, with details %s", async (gives) => {
    const settings = { labels: [READY, 'a"b\\'], statuses: ["ready"] };
    const { jira, service } = await withIssue({ givesIsLast: gives, givesDetails: gives }, settings);
    for (const fields of [{ status: "Ready" }, {}, { label: 'a"b\\' }, { label: READY, status: "Done" }])
      jira.add(fields);
    for (const project of ["OPS", "ENG", "ENG"]) jira.add({ label: READY, project });
    expect(keysOf(await service.readyIn("ENG"))).toEqual(["ENG-1", "ENG-2", "ENG-4", "ENG-6", "ENG-7"]);
    expect(await service.item(`${jira.url}/browse/ENG-5`)).toMatchObject({ state: "closed" });
  });

  test("a search that lags gives no issue as it was", async () => {
    const { jira, url, tracker, settings } = await withIssue();
    const others = [jira.unlabel, jira.close, jira.remove, (one) => jira.move(one, "OPS")];
    const urls = others.map(() => jira.add({ label: READY }));
    jira.freezeSearch();
    others.forEach((change, at) => change(urls[at]));
    jira.edit(url, { body: "As it is now" });
    expect(await tracker.ready(settings)).toMatchObject({ issues: [{ url, body: "As it is now" }], problems: [] });
  });

  test("an unknown status is a problem that says so", async () => {
    const { tracker, settings } = await withIssue({}, { statuses: ["Redy"] });
    expect((await tracker.ready(settings)).problems).toEqual([expect.stringContaining("'redy' does not exist")]);
  });

  test("an issue that cannot be read hides no other", async () => {
    const { jira, service } = await withIssue();
    jira.add({ label: READY });
    jira.intercept = ({ url }) => (url.pathname.endsWith("ENG-1") ? { body: {} } : undefined);
    const problems = [];
    expect(keysOf(await service.readyIn("ENG", (problem) => problems.push(problem)))).toEqual(["ENG-2"]);
    expect(problems).toEqual([expect.stringContaining("ENG-1 was not read")]);
  });

  test("blockers are the issues that this one waits for", async () => {
    const { jira, service, url } = await withIssue();
    for (const words of ["is blocked by", "blocks", "relates to", "depends on", "is needed by"])
      jira.link(url, words, jira.add());
    jira.link(url, "is blocked by", jira.add({ status: "Done" }));
    expect(await service.blockers(url)).toEqual([
      { name: "ENG-2", id: "JIRA-ENG-2", isClosed: false },
      { name: "ENG-5", id: "JIRA-ENG-5", isClosed: false },
      { name: "ENG-7", id: "JIRA-ENG-7", isClosed: true },
    ]);
  });
});

describe("comments", () => {
  test.each([
    { normalises: false, longestComment: 32_767 },
    { normalises: true, longestComment: Infinity, postsInternally: true, givesDetails: false },
  ])("a name and a block of code survive, however long the comment, with %j", async (switches) => {
    const { discussion } = await withIssue(switches);
    const record = '```json\n{"说明": "a  b\\n<c>",\n\n  "d": "*e* `f`"}\n```';
    await discussion.put({ name: "journal/a_b.1", markdown: record });
    await discussion.put({ name: "long", markdown: "- **row** `x`\n".repeat(5000) });
    expect((await discussion.comments()).map(({ body }) => body)).toEqual([
      `<!-- harness:journal/a_b.1 -->\n${record}`,
      expect.stringMatching(/^<!-- harness:long -->\n.*row x/),
    ]);
  });

  test("none is skipped when one is removed between two pages", async () => {
    const { jira, service, url } = await withIssue();
    for (const words of "abcde") jira.say(url, words);
    jira.intercept = ({ when }) => void (when === "after" && jira.count() === 1 && jira.issue(url).comments.shift());
    expect((await service.comments(url)).map(({ body }) => body).join("")).toBe("abcde");
  });

  test("restricted comments and internal notes are not read, even those of the token's owner", async () => {
    const { jira, service, url } = await withIssue();
    jira.say(url, "For admins", { visibility: { type: "role", value: "Administrators" } });
    jira.say(url, "Internal\n\n`harness:plan`", { jsdPublic: false });
    jira.say(url, "My own note", { jsdPublic: false, by: jira.bot });
    const { id, created } = jira.say(url, "For all");
    const [createdAt, page] = [new Date(created), `${url}?focusedCommentId=${id}`];
    expect(await service.comments(url)).toEqual([
      {
        id,
        url: page,
        author: "owner",
        body: "For all",
        trusted: true,
        mayBeOurs: false,
        createdAt,
        updatedAt: createdAt,
      },
    ]);
  });

  test.each([[[]], [["who am I"]]])(
    "a lost reply and a new process post nothing twice, refused %j",
    async (refuses) => {
      const { jira, url, discussion } = await withIssue({ refuses }, { trusted: ["id-owner"] });
      jira.say(url, "Mine\n\nharness:plan", { by: jira.stranger });
      jira.intercept = ({ when, operation }) => (when === "after" && operation === "add comment" ? "drop" : undefined);
      await discussion.put({ name: "plan", markdown: "Planned" });
      const { tracker } = await connectTo(jira, { trusted: ["id-owner"] });
      await tracker.discussion({ issue_url: url }).put({ name: "plan", markdown: "Planned again" });
      expect(jira.comments(url).map(({ text }) => text)).toEqual(["Mine\nharness:plan", "Planned again\nharness:plan"]);
    },
  );

  test("a token that may not ask who it is learns that from its first comment", async () => {
    const { jira, service, url } = await withIssue({ refuses: ["who am I"] });
    jira.say(url, "By a person");
    await service.addComment(url, "By Harness");
    expect((await service.comments(url)).map(({ mayBeOurs }) => mayBeOurs)).toEqual([false, true]);
  });
});

describe("images", () => {
  test("are matched to attachments for good, and the token stays behind at the redirect", async () => {
    const { jira, service, url } = await withIssue();
    const address = `${jira.url}/rest/api/3/attachment/content/${jira.attach(url, PNG)}`;
    jira.attach(url, Buffer.from("a later one of the same name"));
    jira.edit(url, { body: showing("screenshot.png") });
    jira.say(url, showing("screenshot.png"));
    const bodies = [await service.item(url), ...(await service.comments(url))].map(({ body }) => body);
    expect(bodies).toEqual(Array(2).fill(`See\n\n![screenshot.png](${address})`));
    expect(await service.image(address, LIMITS)).toEqual(PNG);
    expect(jira.media.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("no other address is fetched", async () => {
    const { jira, service } = await withIssue();
    const content = "/rest/api/3/attachment/content";
    for (const address of [
      `${jira.media.url}${content}/1`,
      `${jira.url}${content}/../../myself`,
      `${jira.url}${content}/..`,
      "a.png",
    ])
      expect(await service.image(address, LIMITS)).toBeNull();
    expect(jira.count() + jira.media.count()).toBe(0);
  });

  test("the attached ones are those of trusted people and of the issue's creator", async () => {
    const { jira, service } = await withIssue();
    const url = jira.add({ by: jira.stranger });
    for (const by of [jira.stranger, jira.app, jira.owner]) jira.attach(url, PNG, { name: `${by}.png`, by });
    jira.attach(url, PNG, { name: "log.txt" });
    expect((await service.attachments(url)).map(({ name }) => name)).toEqual(["stranger.png", "owner.png"]);
  });
});

describe("the status", () => {
  test("is set once, by its own name, even if the reply is lost", async () => {
    const { jira, service, url } = await withIssue();
    jira.intercept = ({ when, operation }) => (when === "after" && operation === "set status" ? "drop" : undefined);
    await expect(service.setStatus(url, "in review")).rejects.toMatchObject(failure("network"));
    await service.setStatus(url, "in review");
    expect([jira.status(url), jira.count("set status")]).toEqual(["In Review", 1]);
  });

  test("that the workflow forbids is refused with the reason", async () => {
    const { jira, service, url } = await withIssue();
    await expect(service.setStatus(url, "Ready")).rejects.toMatchObject(failure("config", '"In Review", "Done"'));
    const required = { status: 400, body: { errorMessages: [], errors: { resolution: "Resolution is required." } } };
    jira.intercept = ({ operation }) => (operation === "set status" ? required : undefined);
    await expect(service.setStatus(url, "Done")).rejects.toMatchObject(failure("config", "Resolution is required."));
  });
});
