import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { harness, localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../support/repository.js";
import { configFor, GREETER } from "../support/script.js";

const config = { agents: { reviewer: { min_iterations: 1 } } };

describe.skipIf(lacks("harness run", "bwrap"))("harness run", () => {
  it("leaves the user's checkout, index and HEAD alone, runs no hook, and leaves no temp file", async () => {
    const { dir, run, temp, base, published } = await localProject({ config });
    git(dir, "switch", "--quiet", "--create", "feature");
    commitFiles(dir, { "feature.txt": "mine" });
    writeFiles(dir, { "greet.sh": "echo staged\n", "untracked.txt": "mine" });
    git(dir, "add", "greet.sh");
    writeFiles(dir, { ".git/hooks/reference-transaction": `#!/bin/sh\ntouch ${temp}/hooked\n` });
    git(dir, "-c", "alias.allow=!chmod +x .git/hooks/reference-transaction", "allow");
    const look = () => [
      git(dir, "status", "--porcelain=2", "--branch"),
      git(dir, "worktree", "list"),
      readFileSync(join(dir, ".git/config"), "utf8"),
    ];
    const before = look();

    expect((await run()).code).toBe(0);
    expect(look()).toEqual(before);
    expect(git(dir, "rev-parse", "harness/local-greet^")).toBe(base);
    expect(published("greet.sh")).toBe("echo hello");
    await expect.poll(() => readdirSync(temp), { timeout: 30_000 }).toEqual([]);
  });

  it("runs every ready issue, prints JSON alone on stdout, and skips them the second time", async () => {
    const files = { "issues/two words.md": "Say hello.", "issues/later.md": "---\nlabels: [someday]\n---\nNot now." };
    const { cli, model } = await localProject({ config, files });
    const { code, stdout, stderr } = await cli("run", "--json");

    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).runs.map(({ issue_id, status }) => [issue_id, status])).toEqual([
      ["local-greet", "succeeded"],
      ["local-two words", "succeeded"],
    ]);
    const calls = model.requests.length;
    expect((await cli("run")).code).toBe(0);
    expect(model.requests).toHaveLength(calls);
  });

  it("runs an edited issue again, and keeps the earlier record", async () => {
    const { dir, run } = await localProject({ config });
    const first = (await run()).run;
    writeFiles(dir, { "issues/greet.md": "# Greet\n\nAnd comment on it.\n" });
    const second = (await run()).run;

    expect(second).toMatchObject({ status: "succeeded", title: "Greet", review_count: 1 });
    expect(stateOf(dir, `earlier/local-greet/${first.trace_id}.json`)).toEqual(first);
    expect(git(dir, "rev-list", "--count", "main..harness/local-greet")).toBe("1");
  });

  it("makes an issue of a sentence, with the config that --config names", async () => {
    const { model } = await localProject();
    const { dir } = createRepository(GREETER);
    const elsewhere = tempDir();
    writeFiles(elsewhere, { "mine.yml": configFor(model, config) });
    const args = ["run", "-m", "Say hello", "--config", join(elsewhere, "mine.yml"), "--json"];
    const [run] = JSON.parse((await harness(args, { cwd: dir })).stdout).runs;

    expect(run).toMatchObject({ title: "Say hello", status: "succeeded" });
    expect(git(dir, "show", `${run.branch}:greet.sh`)).toBe("echo hello");
  });

  it("uses the default branch's config, and says so when the checkout's differs", async () => {
    const { dir, run } = await localProject({ config });
    writeFiles(dir, { ".github/harness.yml": "nonsense: true\n" });
    const { code, stderr } = await run();

    expect(code).toBe(0);
    expect(stderr).toContain("Commit it, or pass --config");
  });

  it.each([
    ["a missing key", {}, ["run", "-m", "Do it"], "GLM_API_KEY is not set"],
    [
      "a typo in the config",
      { ".github/harness.yml": "ci:\n  comand: x\n" },
      ["run"],
      /harness\.yml:2.*comand.*command/,
    ],
    [
      "a base branch that is not there",
      {
        ".github/harness.yml":
          "git: { base_branch: dev }\nagents: { planner: &a { base_url: 'http://127.0.0.1:9', model: m }, executor: *a, reviewer: *a }",
      },
      ["run", "-m", "x"],
      "no such branch",
    ],
    ["a config named .yaml", { ".github/harness.yaml": "ci: {}" }, ["run"], "Rename it"],
    ["a file that is not there", {}, ["run", "nope.md"], "nope.md"],
    ["a number with no GitHub remote", {}, ["run", "7"], "tracker.github.repo"],
    ["a config file that is not there", {}, ["run", "--config", "nope.yml"], "nope.yml"],
    ["an unknown flag", {}, ["run", "--fast"], "--fast"],
    ["no command", {}, [], "Usage"],
  ])("exits with 2 on %s, before it writes anything", async (_, files, args, message) => {
    const { dir } = createRepository({ ...GREETER, ...files });
    const { code, stderr } = await harness(args, { cwd: dir });

    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(code).toBe(2);
    expect(git(dir, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  it("says so outside a repository", async () => {
    const { code, stderr } = await harness(["run"], { cwd: tempDir() });
    expect([code, stderr]).toEqual([2, expect.stringContaining("inside a checkout")]);
  });
});
