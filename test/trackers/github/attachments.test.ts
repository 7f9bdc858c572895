import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { isAttachment } from "../../../actions/lib/trackers/github/attachments.js";
import { connectGitHub } from "../../../actions/lib/trackers/github/github.js";

const ASSET = "/user-attachments/assets/1";

async function serve(answer) {
  const tokens = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization ?? null);
    answer(request.url, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, tokens };
}

function read({ url }) {
  const github = connectGitHub({ apiUrl: url, repo: "o/r", token: "secret", warn() {} });
  const { signal } = new AbortController();
  return github.attachment({ address: url + ASSET, repoUrl: `${url}/o/r`, maxBytes: 100, signal });
}

const redirect = (response, location) => response.writeHead(302, { location }).end();

test.each([
  [`https://github.com${ASSET}`, true],
  ["https://github.com/O/R/assets/7/ab-cd", true],
  ["https://private-user-images.githubusercontent.com/1/a.png?jwt=x", true],
  ["https://github.com/other/r/assets/7/ab", false],
  [`https://github.com${ASSET}/../../../settings`, false],
  [`https://github.com.example${ASSET}`, false],
  [`http://github.com${ASSET}`, false],
  ["a.png", false],
])("whether %s is an attachment: %s", (address, is) => {
  expect(isAttachment(address, "https://github.com/o/r")).toBe(is);
});

test("the token stays behind once a redirect leaves the code host", async () => {
  const store = await serve((_, response) => redirect(response, `${host.url}/back`));
  const host = await serve((path, response) =>
    path === ASSET ? redirect(response, store.url) : response.end("bytes"),
  );
  expect(String(await read(host))).toBe("bytes");
  expect([host.tokens, store.tokens]).toEqual([["token secret", null], [null]]);
});

test("a private attachment is read at its signed address", async () => {
  const host = await serve((path, response) => {
    if (path === "/markdown") response.setHeader("content-type", "text/html").end('<img src="/signed?a=1&amp;b=2">');
    else if (path === "/signed?a=1&b=2") response.end("bytes");
    else response.writeHead(404).end();
  });
  expect(String(await read(host))).toBe("bytes");
});

test("endless redirects and endless bodies end", async () => {
  const loop = await serve((path, response) => (path === ASSET ? redirect(response, ASSET) : response.end()));
  await expect(read(loop)).rejects.toThrow("3 redirects");
  expect(await read(await serve((_, response) => response.write(Buffer.alloc(101))))).toHaveLength(101);
});
