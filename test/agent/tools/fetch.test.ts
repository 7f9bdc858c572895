import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { createBench, refusalOf } from "./bench.js";

async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    answer(request.url, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, requests };
}

it("follows redirects among listed hosts, and no further", async () => {
  const unlisted = await serve((_, response) => response.end("private"));
  const redirects = { "/moved": "/page", "/away": unlisted.url, "/loop": "/loop" };
  const { host, url } = await serve((path, response) => {
    if (redirects[path]) response.writeHead(302, { location: redirects[path] });
    response.end("文档");
  });
  const { call } = createBench({}, { fetchHosts: [host, "127.0.0.1"] });
  expect(await call("fetch", { url: `${url}/moved` })).toBe("文档");
  expect(await refusalOf(call("fetch", { url: `${url}/away` }))).toMatch(/^DENIED/);
  expect(await refusalOf(call("fetch", { url: unlisted.url }))).toMatch(/^DENIED/);
  expect(await refusalOf(call("fetch", { url: `http://${host}@${unlisted.host}` }))).toMatch(/^INVALID_INPUT/);
  expect(await refusalOf(call("fetch", { url: `${url}/loop` }))).toMatch(/redirects more than/);
  expect(unlisted.requests).toEqual([]);
});

it("pages a long answer, and stops reading one that never ends", async () => {
  const { host, url } = await serve((_, response) => response.write("x".repeat(3_000_000)));
  const { call } = createBench({}, { fetchHosts: [host] });
  expect(await call("fetch", { url })).toMatch(/x\n\[.*use offset: 15800\.\]$/);
  expect(await call("fetch", { url, offset: 1_999_998 })).toMatch(/^xx\n\[Only the first/);
});

it("tells a passing fault from a wrong address", async () => {
  const { host, url } = await serve((path, response) => response.writeHead(Number(path.slice(1))).end());
  const { call } = createBench({}, { fetchHosts: [host] });
  expect(await refusalOf(call("fetch", { url: `${url}/503` }))).toMatch(/^RETRYABLE/);
  expect(await refusalOf(call("fetch", { url: `${url}/404` }))).toMatch(/^INVALID_INPUT/);
});

it("gives up on a stalled answer", async () => {
  const { host, url } = await serve((_, response) => response.write("x"));
  const { call } = createBench({}, { fetchHosts: [host], commandTimeoutMs: 200 });
  expect(await refusalOf(call("fetch", { url }))).toMatch(/^RETRYABLE: .*timed out/);
});
