import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, it, onTestFinished } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { wikiPageAt, wikiPlaceAt } from "../../../actions/lib/trackers/iwiki/address.js";
import { Wiki } from "../../../actions/lib/trackers/iwiki/wiki.js";
import { startWiki } from "../../support/trackers/iwiki.js";

const PAGE = { title: "架构", body: '# 支付\n\ndata: no event\n\n{"a": 1} \u2028 end' };

async function connected(switches, { token, ...own } = {}) {
  const site = await startWiki(switches);
  const { iwiki } = configSchema.parse({ tracker: { iwiki: { ...site.config, ...own } } }).tracker;
  return { site, wiki: new Wiki(iwiki, token ?? site.env.TAI_PAT_TOKEN), id: wikiPageAt(site.addPage(PAGE)) };
}

it("knows a page by either of its addresses, and takes no other site's for one", () => {
  expect(wikiPageAt("https://iwiki.woa.com/p/4001/?from=search#top")).toBe("4001");
  expect(wikiPageAt("https://iwiki.woa.com/pages/viewpage.action?pageId=7")).toBe("7");
  for (const other of ["https://example.com/p/7", "https://iwiki.woa.com/p/x", "https://iwiki.woa.com/space/A", "p/7"])
    expect(wikiPageAt(other), other).toBeNull();
  expect(wikiPlaceAt("https://iwiki.woa.com/space/ARCH/overview")).toEqual({ space: "ARCH" });
});

it.each([
  {},
  { streams: true },
  { needsHandshake: true },
  { refusesList: true },
  { swapsIdTypes: true },
  { wraps: true },
])("reads a page from a server with %o", async (switches) => {
  const { wiki, id } = await connected(switches);
  expect(await wiki.page(id)).toEqual({ title: PAGE.title, text: PAGE.body });
});

it.each([false, true])("reads a page with getDocument alone, with refusesList %s", async (refusesList) => {
  const { site, wiki, id } = await connected({ only: ["getDocument"], refusesList });
  expect(await wiki.page(id)).toEqual({ title: `iWiki page ${id}`, text: PAGE.body });
  expect((await wiki.page(wikiPageAt(site.addPage({ title: "Data", body: '{"a": 1}' })))).text).toBe('{"a": 1}');
});

it("uses the configured names of tools, and says which are missing", async () => {
  const names = { getDocument: "readPage", createDocument: "newPage" };
  const { wiki, id } = await connected({ names }, { tools: { read: "readPage" } });
  expect((await wiki.page(id)).text).toBe(PAGE.body);
  expect(await wiki.check()).toContain("takes the token");
  await expect(wiki.check({ writes: true })).rejects.toThrow(/createDocument \(tracker.iwiki.tools.create\).*newPage/);
  await expect((await connected({ names })).wiki.page(id)).rejects.toThrow("tracker.iwiki.tools.read");
});

it.each([false, true])("fails on a missing page, with rpcErrors %s", async (rpcErrors) => {
  const { wiki } = await connected({ rpcErrors });
  await expect(wiki.page("9")).rejects.toMatchObject({ code: "config", message: expect.stringContaining("不存在") });
});

it("names the variable of a token that is refused", async () => {
  const { wiki, id } = await connected({}, { token: "wrong" });
  const refusal = { code: "setting", message: expect.stringContaining("TAI_PAT_TOKEN") };
  await expect(wiki.page(id)).rejects.toMatchObject(refusal);
  await expect(wiki.check()).rejects.toMatchObject(refusal);
});

it("starts another session when one has ended, and never reads a strange answer as no pages", async () => {
  const { site, wiki, id } = await connected({ needsHandshake: true });
  await wiki.text(id);
  site.endSessions();
  expect(await wiki.children(id)).toEqual([]);
  expect(site.count("initialize")).toBe(2);

  site.intercept = ({ body }) => ({ body: { id: body.id, result: { content: [{ text: "系统繁忙" }] } } });
  await expect(wiki.children(id)).rejects.toThrow("cannot read");
});

it.each([{}, { streams: true, needsHandshake: true }])(
  "the stand-in serves the real client with %o",
  async (switches) => {
    const { site, id } = await connected(switches);
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${site.env.TAI_PAT_TOKEN}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(site.config.api_url), { requestInit }));
    onTestFinished(() => client.close());

    expect((await client.listTools()).tools[0]).toMatchObject({ name: "getDocument" });
    const read = (docid) => client.callTool({ name: "getDocument", arguments: { docid } });
    expect((await read(id)).content).toEqual([{ type: "text", text: PAGE.body }]);
    expect((await read(Number(id))).isError).toBe(true);
  },
);

it("the stand-in answers a bare call in plain JSON", async () => {
  const { site, id } = await connected({ streams: true });
  const params = { name: "metadata", arguments: { docid: id } };
  const response = await fetch(site.config.api_url, {
    method: "POST",
    headers: { authorization: `Bearer ${site.env.TAI_PAT_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  expect(JSON.parse((await response.json()).result.content[0].text).title).toBe(PAGE.title);
});
