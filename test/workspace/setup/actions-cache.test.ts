import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { actionsCache } from "../../../actions/lib/workspace/setup/actions-cache.js";
import { tempDir, writeFiles } from "../../support/repository.js";

afterEach(() => vi.unstubAllEnvs());

/** The runner's cache service, with room for one entry. */
async function startService() {
  const service = { writable: true };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const url = new URL(request.url, service.url);
    const reply = (status, json) => response.writeHead(status).end(JSON.stringify(json));
    if (url.pathname === "/archive") return response.end(service.archive);
    if (request.method === "GET") {
      const isHit = service.archive && url.searchParams.get("version") === service.entry.version;
      return isHit ? reply(200, { cacheKey: service.entry.key, archiveLocation: `${service.url}archive` }) : reply(204);
    }
    if (!service.writable) return reply(403, { message: "read-only" });
    if (request.method === "PATCH") service.archive = body;
    else if (url.pathname.endsWith("/caches")) service.entry = JSON.parse(body);
    return reply(200, { cacheId: 1 });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return Object.assign(service, { url: `http://127.0.0.1:${server.address().port}/` });
}

function enterJob(url) {
  const [workspace, previous] = [tempDir(), process.cwd()];
  const variables = { ACTIONS_CACHE_URL: url, ACTIONS_CACHE_SERVICE_V2: "", ACTIONS_RUNTIME_TOKEN: "job" };
  const folders = { GITHUB_WORKSPACE: workspace, RUNNER_TEMP: tempDir() };
  for (const [name, value] of Object.entries({ ...variables, ...folders })) vi.stubEnv(name, value);
  process.chdir(workspace);
  onTestFinished(() => process.chdir(previous));
  return actionsCache();
}

test("there is no cache outside a runner", () => {
  expect(enterJob("")).toBeNull();
});

test("an entry is restored in a job with other folders, and a forbidden save is no error", async () => {
  const service = await startService();
  const [source, target] = [tempDir(), tempDir()];
  writeFiles(source, { "home/.npm/a": "package" });
  const first = enterJob(service.url);
  expect(await first.has("key")).toBe(false);
  expect(await first.save("key", source)).toBe(true);

  const second = enterJob(service.url);
  expect(await second.has("key")).toBe(true);
  expect(await second.restore("key", target)).toBe(true);
  expect(readFileSync(join(target, "home/.npm/a"), "utf8")).toBe("package");
  service.writable = false;
  expect(await second.save("other", source)).toBe(false);
  expect(readdirSync(".")).toEqual([]);
});
