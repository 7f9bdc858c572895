import { describe, expect, test } from "vitest";
import { imageAddresses } from "../../../actions/lib/agent/markdown/spans.js";
import { itemAt } from "../../../actions/lib/trackers/external/all.js";
import { png } from "../../support/images.js";
import { connectTo } from "../../support/trackers/index.js";
import { failure, READY, withIssue } from "./connect.js";

const at = (key) => `https://linear.app/acme/issue/${key}`;
const LIMITS = { maxBytes: 10_000, signal: new AbortController().signal };

describe("an address", () => {
  test.each([
    ["https://linear.app/acme/issue/ENG-12", "LINEAR-ENG-12"],
    ["https://linear.app/acme/issue/eng-12/fix-it?noRedirect=1#comment-1a2b", "LINEAR-ENG-12"],
    ["https://linear.app/acme/issue/ENG-12x", undefined],
    ["https://linear.app/acme/project/ENG-12", undefined],
    ["https://linear.app.example.test/acme/issue/ENG-12", undefined],
  ])("%s names %s", (url, id) => expect(itemAt(url)?.id).toBe(id));

  test("of another organisation neither reads nor changes the token's issue of the same key", async () => {
    const { linear, url, service } = await withIssue();
    const other = "https://linear.app/other/issue/ENG-1";
    expect(await service.item("https://linear.app/ACME/issue/eng-1")).toMatchObject({ url: at("ENG-1") });
    for (const method of ["item", "comments", "addComment", "setStatus", "vouchedAt", "blockers", "attachments"])
      await expect(service[method](other, "Done")).rejects.toMatchObject(failure("config", /other, but .* for acme/));
    expect([linear.comments(url), linear.status(url)]).toEqual([[], "Backlog"]);
  });
});

describe("reading an issue", () => {
  test("takes one request, and more only for many labels", async () => {
    const { linear, url, service } = await withIssue();
    const text = { title: "Fix the login", body: "It fails.", author: "ann" };
    expect(await service.item(url)).toMatchObject({ ...text, state: "open", labels: [READY], isReady: true });
    expect(linear.count()).toBe(1);
    for (const name of ["a", "b", "c", "d"]) linear.label(url, { name });
    expect((await service.item(url)).labels.toSorted()).toEqual(["a", "b", "c", "d", READY]);
    expect(await service.item(linear.add())).toMatchObject({ body: "", isReady: false });
  });

  test("keeps its Markdown, but for the escapes inside a word", async () => {
    const { linear, service } = await withIssue();
    const kept =
      "# 标题\n\n* \\*not bold\\* \\_x\\_ \\<b>\n\n| a |\n| - |\n| `a\\_b` |\n\n```sh\necho a\\_b `x`\n```\n\n";
    const { body } = await service.item(linear.add({ body: `${kept}\\\` user\\_id, 用户\\_\\_名 and \`x\`` }));
    expect(body).toBe(`${kept}\\\` user_id, 用户__名 and \`x\``);
  });

  test.each(["![", "> ", "` `` ", "a\\_\\", "![]("])("takes a huge text of %j", async (piece) => {
    const { linear, service } = await withIssue();
    const body = `${piece.repeat(50_000)}.`;
    expect((await service.item(linear.add({ body }))).body === body).toBe(true);
  });

  test("needs few fields, as do listing, commenting and setting a status", async () => {
    const omits = "url trashed previousIdentifiers createdAt updatedAt editedAt creator isMe guest app active".split(
      " ",
    );
    const { linear, url, service, discussion } = await withIssue({ omits });
    expect(await service.readyIn("ENG")).toEqual([{ ...(await service.item(url)), url: at("ENG-1"), author: null }]);
    await discussion.put({ name: "plan", markdown: "Planned" });
    expect(await discussion.comments()).toMatchObject([{ byApp: true, trusted: true }]);
    await service.setStatus(url, "In Review");
    expect(linear.status(url)).toBe("In Review");
  });

  test("finds it closed when it is done, cancelled, a duplicate or archived", async () => {
    const { linear, url, service } = await withIssue();
    const states = [];
    for (const status of ["Done", "Canceled", "Duplicate", "In Review"]) {
      linear.setStatus(url, status);
      states.push((await service.item(url)).state);
    }
    linear.archive(url);
    expect([...states, (await service.item(url)).state]).toEqual(["closed", "closed", "closed", "open", "closed"]);
  });

  test.each([true, false])("finds no deleted one (the trash is found: %s)", async (keepsTrash) => {
    const { linear, url, service, discussion } = await withIssue({ keepsTrash });
    linear.remove(url);
    expect([await service.item(url), await service.vouchedAt(url)]).toEqual([null, null]);
    await expect(discussion.put({ name: "plan", markdown: "x" })).rejects.toMatchObject(failure("config", /no issue/));
  });

  test.each([true, false])("knows what a moved one was called (the old key is found: %s)", async (followsMoves) => {
    const { linear, url, service } = await withIssue({ followsMoves });
    const moved = await service.item(linear.move(url, "OPS"));
    expect(moved).toMatchObject({ url: at("OPS-1"), formerIds: ["LINEAR-ENG-1"] });
    expect(await service.item(url)).toEqual(followsMoves ? moved : null);
  });
});

describe("a watched team", () => {
  test.each([true, false])("gives its ready issues oldest first (they come newest first: %s)", async (newestFirst) => {
    const { linear, service } = await withIssue({ newestFirst }, { labels: [READY, "bot"], statuses: ["todo"] });
    linear.add({ label: "Bot" });
    linear.setStatus(linear.add(), "Todo");
    linear.add({ label: "bug" });
    linear.add({ label: READY, team: "OPS" });
    linear.archive(linear.add({ label: READY }));
    linear.setStatus(linear.add({ label: READY }), "Duplicate");
    linear.add({ label: READY });
    const items = await service.readyIn("eng");
    expect(items).toMatchObject([1, 2, 3, 7].map((number) => ({ url: at(`ENG-${number}`), isReady: true })));
    expect(linear.count()).toBe(2);
  });

  test("is reported if it does not exist, and an idle one is looked up once", async () => {
    const { linear, tracker, settings } = await withIssue({}, { watch: ["EGN", "OPS"] });
    for (const lookups of [2, 3]) {
      expect(await tracker.ready(settings)).toEqual({ issues: [], problems: [expect.stringMatching(/no team EGN/)] });
      expect(linear.count("FindTeam")).toBe(lookups);
    }
  });
});

test("sets a status of the issue's own team once, and lists the statuses after a wrong name", async () => {
  const { linear, service } = await withIssue();
  const url = linear.add({ team: "OPS" });
  await service.setStatus(url, "in review");
  await service.setStatus(url, "In Review");
  expect([linear.status(url), linear.count("SetState")]).toEqual(["In Review", 1]);
  await expect(service.setStatus(url, "QA")).rejects.toMatchObject(failure("config", /"QA".*Duplicate, .*Backlog/));
});

test("an issue is blocked by the issues that block it, and by no other relation", async () => {
  const { linear, url, service } = await withIssue();
  const [open, done, deleted, related, later] = [linear.add({ team: "OPS" }), ...[1, 2, 3, 4].map(() => linear.add())];
  for (const other of [open, done, deleted]) linear.relate(other, "blocks", url);
  linear.relate(related, "related", url);
  linear.relate(url, "blocks", later);
  linear.close(done);
  linear.remove(deleted);
  const unfinished = (await service.blockers(url)).filter(({ isClosed }) => !isClosed);
  expect(unfinished).toEqual([{ name: "OPS-1", id: "LINEAR-OPS-1", isClosed: false }]);
  linear.switches.forbids = ["inverseRelations"];
  expect(await service.blockers(url)).toEqual([]);
});

describe("images", () => {
  async function withImages(signs) {
    const { linear, service } = await withIssue({ signs });
    const url = linear.add({ body: `![a \\] b](${linear.upload(png(1))})` });
    linear.say(url, `![](<${linear.upload(png(2))}>)`);
    linear.say(url, "One");
    linear.say(url, "Two");
    linear.attach(url, png(3));
    linear.attach(url, png(4), "log.txt");
    linear.issue(url).attachments.push({ id: "1", title: "Pull request", url: "https://example.test/pull/1" });
    const addresses = async () => [
      ...imageAddresses((await service.item(url)).body),
      ...(await service.comments(url)).flatMap(({ body }) => imageAddresses(body)),
      ...(await service.attachments(url)).map(({ address }) => address),
    ];
    return { linear, url, service, addresses };
  }

  test.each(["on request", "always"])("keep their addresses, and load with no token (signed %s)", async (signs) => {
    const { linear, addresses } = await withImages(signs);
    const found = await addresses();
    expect(await addresses()).toEqual(found);
    const { service: laterJob } = await connectTo(linear);
    expect(await Promise.all(found.map((one) => laterJob.image(one, LIMITS)))).toEqual([png(1), png(2), png(3)]);
    const downloads = linear.requests.filter(({ operation }) => operation === "download");
    expect(downloads.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined, undefined]);
  });

  test("that Linear does not sign, or that the issue no longer has, are refused", async () => {
    const { linear, url, service, addresses } = await withImages("never");
    const [address] = await addresses();
    await expect(service.image(address, LIMITS)).rejects.toThrow("HTTP 401");
    linear.edit(url, { body: "No image" });
    await expect(service.image(address, LIMITS)).rejects.toThrow("no longer");
  });

  test("on Linear's own host lose their signature, and those of other hosts are not Linear's", async () => {
    const { linear, service } = await withIssue();
    const [file, other] = ["https://uploads.linear.app/a/b", "https://example.test/a.png?signature=1"];
    const url = linear.add({ body: `![](${file}?signature=x.y) [log](${file}?signature=x.y) ![](${other})` });
    const { id } = linear.issue(url);
    expect((await service.item(url)).body).toBe(`![](${file}#issue=${id}) [log](${file}) ![](${other})`);
    expect([await service.image(`${other}#issue=${id}`, LIMITS), await service.image("a.png", LIMITS)]).toEqual([
      null,
      null,
    ]);
    expect(linear.count()).toBe(1);
  });
});
