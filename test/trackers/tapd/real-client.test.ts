// The vendor's own client shows that the stand-in takes real requests. It shows nothing of how TAPD answers them.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacks, lacksRegistry } from "../../support/programs.js";
import { tempDir } from "../../support/repository.js";
import { connectTo } from "../../support/trackers/index.js";
import { startTapd } from "../../support/trackers/tapd.js";

const SUITE = "TAPD's own client";
const PACKAGE = "mcp-server-tapd==8.0.83";

/** pyenv has a `python3.13` on PATH whichever version is chosen. */
const PYTHON = "PYENV_VERSION=3.13 python3.13";

function install() {
  const dir = tempDir();
  const script = `${PYTHON} -m venv . && bin/pip install --quiet --no-compile ${PACKAGE}`;
  execFileSync("bash", ["-c", script], { cwd: dir, stdio: "pipe" });
  return join(dir, "bin/mcp-server-tapd");
}

async function connect(command, site, credentials) {
  // Without a base, it would call the real service.
  const env = { TAPD_API_BASE_URL: site.url, TAPD_BASE_URL: site.url, NO_PROXY: "127.0.0.1", ...credentials };
  const client = new Client({ name: "harness-test", version: "1" });
  await client.connect(new StdioClientTransport({ command, env, stderr: "ignore" }));
  onTestFinished(() => client.close());
  return async (name, options) => {
    const { content, isError } = await client.callTool({
      name,
      arguments: { workspace_id: Number(site.place), options },
    });
    expect(isError, `${name}: ${content[0].text}`).toBeFalsy();
    return content[0].text;
  };
}

describe.skipIf(lacks(SUITE, "python3.13") || lacksRegistry(SUITE, `${PYTHON} -m pip index versions mcp-server-tapd`))(
  SUITE,
  () => {
    test(
      "reads what Harness wrote to the stand-in, and Harness reads what it wrote",
      { timeout: 600_000 },
      async () => {
        const command = install();
        for (const isPersonal of [true, false]) {
          const site = await startTapd();
          const { service } = await connectTo(site, isPersonal ? {} : { token: site.basic });
          const [, TAPD_API_USER, TAPD_API_PASSWORD] = /(.*?):(.*)/.exec(site.basic);
          const personal = { TAPD_ACCESS_TOKEN: site.env.TAPD_TOKEN };
          const call = await connect(command, site, isPersonal ? personal : { TAPD_API_USER, TAPD_API_PASSWORD });
          const [url, bugUrl] = [site.add({ title: "修复登录" }), site.add({ kind: "bug", title: "闪退" })];
          const [id, bugId] = [url.slice(-19), bugUrl.slice(-19)];
          const entry = { entry_type: "stories", entry_id: id };

          await service.index.write(url, "The index");
          const story = await call("get_stories_or_tasks", {
            entity_type: "stories",
            id,
            fields: "id,name,description",
          });
          expect(story).toMatch(/修复登录[^]*The index/);
          expect(await call("get_bug", { id: bugId })).toContain("闪退");

          const own = await service.addComment(url, "From Harness");
          expect(await call("get_comments", entry)).toContain("From Harness");
          await call("create_comments", { ...entry, author: "bob", description: "From **the client**" });
          await call("update_comments", { id: own, description: "Edited", change_creator: "bob" });
          expect(await service.comments(url)).toMatchObject([
            { body: "Edited" },
            { body: "From **the client**", author: isPersonal ? "harness-bot" : "bob" },
          ]);

          await call("update_story_or_task", {
            entity_type: "stories",
            id,
            status: "status_4",
            description: "New *text*",
          });
          await call("update_bug", { id: bugId, v_status: "已关闭" });
          expect(await service.item(url)).toMatchObject({ body: "New *text*", state: "closed" });
          expect(await service.item(bugUrl)).toMatchObject({ state: "closed" });
          expect(await call("get_workflows_status_map", { system: "bug" })).toContain("in_progress");
          expect(await call("get_workflows_last_steps", { system: "story" })).toContain("status_4");

          site.attach(url, Buffer.from("a"));
          expect(await call("get_entity_attachments", { entry_id: id, type: "story" })).toContain(site.files.url);
          expect(await call("get_image", { image_path: site.upload(Buffer.from("b")) })).toContain(site.files.url);
          expect(site.count("unknown")).toBe(0);
        }
      },
    );
  },
);
