import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { everythingOverHttp, filesystemServer, wikiServer } from "../support/mcp.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { call, MENDED, plan, report, shell, write } from "../support/script.js";

const TOKEN = "tracker-0123456789abcdef";
const env = { HARNESS_SECRETS: `TRACKER_PASS=${TOKEN}` };
const agents = { reviewer: { min_iterations: 1 } };

it("lends each role its tools of older and newer servers, and lets their secret reach nothing", async () => {
  const pages = tempDir();
  writeFiles(pages, { "style.md": `Greet with hello. The tracker's key is ${TOKEN}.` });
  const tracker = await everythingOverHttp(TOKEN);
  const servers = [
    { name: "wiki", ...filesystemServer(pages), tools: { planner: ["read_text_file"] } },
    { name: "tracker", url: tracker.url, token_env: "TRACKER_PASS", tools: { executor: ["get-sum"] } },
    { name: "docs", ...wikiServer(), tools: { planner: ["page"] } },
  ];
  const script = {
    planner: [
      [
        call("mcp_wiki_read_text_file", { path: join(pages, "style.md") }),
        call("mcp_docs_page", { space: "tax" }),
        plan(),
      ],
    ],
    executor: [[call("mcp_tracker_get-sum", { a: "19", b: 23 }), shell("env"), write("greet.sh", MENDED), report()]],
  };
  const { dir, temp, model, run } = await localProject({ script, env, config: { agents, mcp: { servers } } });
  const result = await run();

  expect(result.run.status, result.output).toBe("succeeded");
  const lent = (role) => JSON.stringify(model.conversations(role)[0].tools).match(/mcp_[\w-]+/g);
  expect(["analyst", "planner", "executor", "reviewer"].map(lent)).toEqual([
    null,
    ["mcp_wiki_read_text_file", "mcp_docs_page"],
    ["mcp_tracker_get-sum"],
    null,
  ]);
  const answer = (role, turn) =>
    model.requests.find((request) => request.role === role && request.turn === turn).messages.at(-1).content;
  expect(answer("planner", 1)).toContain("Greet with hello. The tracker's key is ***.");
  expect(answer("planner", 2)).toContain("Page of tax");
  expect(answer("executor", 1)).toContain("42");
  expect(answer("executor", 2)).toContain("PATH=");
  expect(answer("executor", 2)).not.toContain("TRACKER_PASS");
  expect(JSON.stringify(model.requests) + result.output + git(dir, "log", "--patch", "--all")).not.toContain(TOKEN);
  expect(tracker.sessions.size).toBe(0);
  await expect.poll(() => readdirSync(temp), { timeout: 30_000 }).toEqual([]);
});

it("waits for a person when a listed tool is missing, having called no model", async () => {
  const { url } = await everythingOverHttp(TOKEN);
  const servers = [{ name: "tracker", url, token_env: "TRACKER_PASS", tools: { analyst: ["find"] } }];
  const { model, run } = await localProject({ env, config: { mcp: { servers } } });
  const result = await run();

  expect(result.run).toMatchObject({ status: "waiting", error_code: "config" });
  expect(result.output).toContain('The MCP server "tracker" has no tool find');
  expect(model.requests).toEqual([]);
});
