import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { clonedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { tempDir, writeFiles } from "../support/repository.js";
import { analysis, call, MENDED, opening, plan, report, task, write } from "../support/script.js";

const FILE_SERVER = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");

const quotation = (passage, source) => `> ${passage}\n> Source: ${source}\n\n`;
const findings = (...quotations) =>
  write("harness-report.md", `# Answer\n\nIt is an old spelling; ask @maintainer.\n\n${quotations.join("")}`);
const research = (executor) => ({
  analyst: [[analysis({ type: "RESEARCH" })]],
  planner: [[plan([task("T1", { task_type: "research", acceptance_criteria: [{ description: "It says why" }] })])]],
  executor,
});

async function dictionary() {
  const server = createServer((_, response) => response.end("<p><b>Hullo</b> is a variant of hello.</p>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

describe.skipIf(lacks("RESEARCH", "bwrap"))("a RESEARCH issue", () => {
  it("has its edit undone and its false quotations mended, and ends as a comment with no pull request", async () => {
    const host = await dictionary();
    const wiki = tempDir();
    writeFiles(wiki, { "style.txt": "We keep the founder's spelling.\n" });
    const sources = [
      "greet.sh",
      `http://${host}/hullo`,
      `mcp: mcp_wiki_read_text_file {"path": "${join(wiki, "style.txt")}"}`,
    ];
    const citing = (...passages) => findings(...passages.map((passage, index) => quotation(passage, sources[index])));
    const servers = [
      { name: "wiki", command: process.execPath, args: [FILE_SERVER, wiki], tools: { executor: ["read_text_file"] } },
    ];
    const project = await clonedProject({
      config: { ...ONE_ROUND, ci: { command: "exit 1" }, fetch: { hosts: [host] }, mcp: { servers } },
      script: research([
        [citing("echo hello", "Hullo is a typo", "We like it so."), write("greet.sh", MENDED), report()],
        [report()],
        [citing("echo hullo", "Hullo is a variant", "We keep the founder's spelling."), report()],
      ]),
    });
    const { code, stdout, output } = await project.cli("run", "1");
    const told = (role) => project.model.conversations(role).map(opening);

    expect(code, output).toBe(0);
    expect(told("planner")[0]).toContain("This is a RESEARCH run.");
    expect(told("executor")[1]).toContain("Harness undid greet.sh. A RESEARCH run changes nothing but");
    for (const source of sources) expect(told("executor")[2]).toContain(`It is not in ${source}`);
    expect(told("reviewer")).toEqual([expect.stringContaining("+> Hullo is a variant")]);

    const [progress, delivered] = project.github.comments(1);
    expect(delivered.body).toMatch(/ask `@maintainer`[^]*echo hullo[^]*3 quotations/);
    expect(project.state()).toMatchObject({ status: "succeeded", pr_url: null, report_url: delivered.html_url });
    expect(progress.body).toContain(delivered.html_url);
    expect(stdout).toContain(delivered.html_url);
    expect(project.github.pulls()).toEqual([]);
    expect(project.branches()).toEqual(["harness-state", "main"]);
  });

  it("is kept and printed when it is local, and the executor can check its quotations itself", async () => {
    const executor = [[call("check"), findings(quotation("echo hullo", "greet.sh:1")), report()]];
    const project = await localProject({ config: ONE_ROUND, script: research(executor) });
    const { code, stdout, output } = await project.run();

    expect(code, output).toBe(0);
    const afterCheck = project.model.requests.find(({ role, turn }) => role === "executor" && turn === 1);
    expect(afterCheck.messages.at(-1).content).toContain("There is no report.");
    expect(project.body()).toContain("It is an old spelling");
    expect(stdout).toContain(project.body());
    expect(project.branches()).toEqual(["harness-state", "main"]);
  });
});
