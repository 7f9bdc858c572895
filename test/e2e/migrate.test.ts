import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { clonedProject, ONE_ROUND } from "../support/hosted.js";
import { oldDatabase, oldRun, oldTask } from "../support/legacy.js";
import { harness, stateOf } from "../support/local.js";
import { createRepository, git, writeFiles } from "../support/repository.js";
import { ISSUE } from "../support/script.js";

const TOKEN = `ghp_${"a1".repeat(18)}`;

describe("harness migrate", () => {
  it("imports both daemons' state, after which nothing is run until a person asks", async () => {
    // The issues were labelled in the daemon's day.
    vi.setSystemTime(Date.now() - 3_600_000);
    const project = await clonedProject({
      config: { ...ONE_ROUND, sandbox: { mode: "none" } },
      files: { "issues/greet.md": `# ${ISSUE.title}\n\n${ISSUE.body}\n` },
    });
    const { github, model, dir, cli } = project;
    const repoUrl = `${github.serverUrl}/${github.repo}`;
    for (const number of [2, 3, 4]) expect(project.openIssue()).toBe(number);
    for (const number of [1, 2, 3]) github.labelIssue(number);
    vi.useRealTimers();
    const tasks = [
      oldTask(1, "done", { pr_number: 31 }, repoUrl),
      oldTask(2, "failed", { block_reason: `Bad credentials: ${TOKEN}` }, repoUrl),
      oldTask(3, "executing", {}, repoUrl),
      oldTask(4, "done", {}, repoUrl),
      oldTask(5, "pending", { id: "LAMP-5", issue_url: "https://jira.example/browse/LAMP-5" }),
    ];
    const database = await oldDatabase(tasks);
    writeFiles(dir, {
      "harness.db": database,
      "state/runs.jsonc": JSON.stringify([oldRun("local-greet", "succeeded")]),
    });
    const tips = () => [github.gitDir, dir].map((place) => git(place, "for-each-ref", "refs/heads/harness-state"));
    const migrate = async (...args) => {
      const { code, stdout, output } = await cli("migrate", "--json", ...args);
      expect(code, output).toBe(0);
      return JSON.parse(stdout);
    };
    const actionsIn = ({ branches }) => branches.flatMap(({ runs }) => runs.map(({ action }) => action));

    const dry = await migrate("--dry-run");
    expect(tips()).toEqual(["", ""]);
    await migrate("--local");
    expect((await cli("status", "3")).stdout).toMatch(/^GH-3 waiting[^]*In a terminal: harness run GH-3/);
    const report = await migrate();
    const status = JSON.parse((await cli("status", "--json")).stdout);
    expect(status).toMatchObject({ waiting: [{ issue_id: "GH-3" }], all_time: { succeeded: 3, failed: 1 } });
    expect(project.file("harness-state", "README.md")).toContain("→ To start over, apply the label");
    expect(report).toEqual({ ...dry, dry_run: false, branches: [dry.branches[0], expect.anything()] });
    expect(report.no_equivalent).toMatchObject([{ table: "tasks", row: "LAMP-5" }]);
    expect(report.redacted).toEqual([{ table: "tasks", row: "gh-2" }]);
    expect(project.stateFile("legacy/sqlite/tasks.json").rows.map(({ row }) => row)).toEqual(
      tasks.with(1, { ...tasks[1], block_reason: "Bad credentials: ***" }),
    );
    expect(project.stateFile("legacy/sqlite/seen_issues.json").rows).toHaveLength(5);
    expect(stateOf(dir, "runs/local-greet.json").status).toBe("succeeded");
    const pushed = git(github.gitDir, "log", "--patch", "harness-state");
    for (const hidden of [TOKEN, "local-greet"]) expect(pushed).not.toContain(hidden);

    await project.sweep();
    expect(project.stateFile("archive/2025-02/GH-1.json")).toMatchObject({
      title: ISSUE.title,
      pr_url: `${repoUrl}/pull/31`,
    });
    await project.label(4);
    await project.sweep();
    const { stdout } = await cli("run", "--json");
    expect(Object.fromEntries(JSON.parse(stdout).runs.map((run) => [run.issue_id, run.status]))).toEqual({
      "local-greet": "succeeded",
      "GH-1": "succeeded",
      "GH-2": "failed",
      "GH-3": "waiting",
      "GH-4": "succeeded",
    });
    expect(model.requests).toEqual([]);

    github.unlabelIssue(2);
    expect(await cli("retry", "2")).toMatchObject({ code: 2, stderr: expect.stringContaining("without its text") });
    const asked = await cli("retry", "3");
    expect(asked.code, asked.output).toBe(0);
    expect(project.state("GH-3")).toMatchObject({ status: "succeeded", body: ISSUE.body, imported: null });

    const before = tips();
    expect(actionsIn(await migrate())).toEqual(["unchanged", "unchanged", "left", "unchanged", "unchanged"]);
    expect(tips()).toEqual(before);
    expect(readFileSync(join(dir, "harness.db")).equals(database)).toBe(true);
  });

  it("converts a config and follows it to the state, writes nothing for bad input, and overwrites nothing", async () => {
    const { dir } = createRepository({
      "old/config.yaml": "server: { worker_count: 2, db_path: ./lamp.db }\nwatch: { jira: { token: tulip-bulb } }\n",
      "old/lamp.db": await oldDatabase([oldTask(1, "blocked", { block_reason: "Jira refused tulip-bulb" })]),
      "old/runs.jsonc": "[{",
    });
    const migrate = (...args) => harness(["migrate", "old/config.yaml", ...args], { cwd: dir });
    const converted = join(dir, ".github/harness.yml");

    const bad = await migrate("old/lamp.db", "old/runs.jsonc");
    expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining("old/runs.jsonc is not valid JSON") });
    expect([existsSync(converted), git(dir, "branch", "--list", "harness-state")]).toEqual([false, ""]);

    const { code, stdout, output } = await migrate();
    expect(code, output).toBe(0);
    expect(stdout).toMatch(/GH-1 +blocked -> waiting +imported/);
    expect(stdout).toContain("Actions does not see");
    expect(readFileSync(converted, "utf8")).toContain("max_concurrent: 2");
    expect(stateOf(dir, "runs/GH-1.json").error).toContain('as "blocked" (Jira refused ***).');
    expect(git(dir, "status", "--porcelain")).toBe("?? .github/");

    writeFiles(dir, { ".github/harness.yml": "budget: { max_usd: 1 }\n" });
    expect((await migrate()).stdout).toMatch(
      /is not written, since \.github\/harness\.yml exists[^]*max_concurrent: 2/,
    );
    expect(readFileSync(converted, "utf8")).toBe("budget: { max_usd: 1 }\n");
  });
});
