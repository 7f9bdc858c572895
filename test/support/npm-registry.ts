import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { tempDir, writeFiles } from "./repository.js";

function pack(name, source) {
  const dir = tempDir();
  writeFiles(dir, { "package/package.json": JSON.stringify({ name, version: "1.0.0" }), "package/index.js": source });
  return execFileSync("tar", ["-czf", "-", "package"], { cwd: dir });
}

/** An npm registry on loopback with version 1.0.0 of each `{ name: source }`. A scoped package needs the token. */
export async function npmRegistry(sources, token) {
  const tarballs = new Map(Object.entries(sources).map(([name, source]) => [name, pack(name, source)]));
  const served = [];
  const server = createServer((request, response) => {
    const [name, file] = decodeURIComponent(request.url.slice(1)).split("/-/");
    const tarball = tarballs.get(name);
    if (!tarball) return response.writeHead(404).end();
    if (name.startsWith("@") && request.headers.authorization !== `Bearer ${token}`)
      return response.writeHead(401).end();
    if (file) {
      served.push(name);
      return response.end(tarball);
    }
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const dist = { integrity, tarball: `${url}${name}/-/${name.split("/").at(-1)}-1.0.0.tgz` };
    const versions = { "1.0.0": { name, version: "1.0.0", dist } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;
  return { url, served };
}
