import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { lacks } from "../support/programs.js";
import { commitFiles, createRepository, git, tempDir } from "../support/repository.js";
import { modes, ONCE, openWorkspaces, output } from "./fixture.js";

describe.each(modes("worktrees"))("with sandbox.mode %s", (mode) => {
  test("the agent's git works, and shows nothing else of the repository", async () => {
    const repository = createRepository({ "a.txt": "one\n" });
    const commit = commitFiles(repository.dir, { "a.txt": "two\n" }, "Second");
    const hidden = commitFiles(repository.dir, { "state.json": "{}" });
    git(repository.dir, "remote", "add", "origin", "https://token@example.invalid/r.git");
    const { workspaces } = await openWorkspaces(repository, { mode });
    const worktree = await workspaces.openWritable(commit);

    expect(worktree.install).toBeNull();
    expect(await output(worktree, "git status --short; git remote; git log --format=%s")).toBe("Second\nStart");
    expect(await output(worktree, `git diff ${repository.commit} HEAD`)).toContain("-one\n+two");
    expect((await worktree.run(`git cat-file -e ${hidden}`, ONCE)).exitCode).toBe(1);
    await output(worktree, "echo three >a.txt && git commit -am Third && git fsck && rm -rf .git");
    expect(git(repository.dir, "show", `${await worktree.snapshot()}:a.txt`)).toBe("three");
    expect(git(repository.dir, "rev-parse", "HEAD")).toBe(hidden);
  });

  test("each command of a check gets a clean checkout and `ci.env`", async () => {
    const repository = createRepository({ old: "" });
    const commit = commitFiles(repository.dir, { "out.txt": "x\n", "source.txt": "" });
    const { workspaces } = await openWorkspaces(repository, { mode, ci: { env: { LEVEL: "3" } } });
    const commands = ["touch ~/h made; echo x | tee old >out.txt", "ls ~/h || ls made || seq 9999; exit $LEVEL"];
    const { results, leftovers } = await workspaces.check(commit, commands, ONCE);

    expect(results[0]).toMatchObject({ passed: true, tree: git(repository.dir, "rev-parse", "HEAD^{tree}") });
    expect(results[1]).toMatchObject({ passed: false, exit_code: 3, output: expect.stringMatching(/9999\n$/) });
    expect(results[1].output.length).toBeLessThanOrEqual(6000);
    expect(leftovers).toEqual(["made", "out.txt"]);
  });

  test("an abort rejects with its reason, and dispose leaves nothing", async () => {
    const repository = createRepository({ a: "" });
    const { workspaces, controller, root } = await openWorkspaces(repository, { mode });
    const worktree = await workspaces.openWritable(repository.commit);
    const running = worktree.run("mkdir -p ~/a/b && chmod -R a-w ~/a && touch ready && sleep 60", ONCE);
    await vi.waitUntil(() => existsSync(join(worktree.dir, "ready")), 30_000);
    controller.abort(new Error("Cancelled"));
    await expect(running).rejects.toThrow("Cancelled");
    await workspaces.dispose();
    await vi.waitUntil(() => !existsSync(root), 30_000);
  });

  test("an agent edits while setup runs, and setup's output does not replace its edit", async () => {
    const repository = createRepository({ "a.txt": "one\n", "b.txt": "one\n" });
    let letSetupStart;
    const gate = new Promise((resolve) => (letSetupStart = resolve));
    const setup = { command: "mkdir vendor; echo lib >vendor/lib; echo set | tee a.txt b.txt" };
    const { workspaces, sandbox } = await openWorkspaces(repository, { mode, setup, hooks: { prepare: () => gate } });
    const worktree = await workspaces.openWritable(repository.commit);

    await worktree.reach("a.txt");
    writeFileSync(join(worktree.dir, "a.txt"), "edited\n");
    expect((await worktree.run("ls", { ...ONCE, needsNoSetup: true })).output).toBe("a.txt\nb.txt\n");
    letSetupStart(sandbox);
    await worktree.reach("vendor");

    expect(readFileSync(join(worktree.dir, "vendor/lib"), "utf8")).toBe("lib\n");
    expect(await output(worktree, "cat a.txt b.txt")).toBe("edited\nset");
    expect(git(repository.dir, "diff", "--name-only", "HEAD", await worktree.snapshot())).toBe("a.txt");
  });
});

test.skipIf(lacks("read-only worktrees", "bwrap"))("a reading worktree has no setup and takes no write", async () => {
  const repository = createRepository({ a: "text" });
  const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap", setup: { command: "false" } });
  const worktree = await workspaces.openReadOnly(repository.commit);
  expect(await output(worktree, "git status --short && git grep text")).toBe("a:text");
  expect((await worktree.run("git diff --output=f", ONCE)).output).toContain("Read-only");
});

test.each([
  ["shallow", "--depth=1"],
  ["partial", "--filter=blob:none"],
])("works from a %s clone, on a merge with a base that moved", async (_, flag) => {
  const origin = createRepository({ a: "" });
  git(origin.dir, "config", "uploadpack.allowFilter", "true");
  const base = commitFiles(origin.dir, { b: "b" });
  const gitDir = tempDir();
  git(gitDir, "clone", "--bare", flag, `file://${origin.dir}`, ".");
  commitFiles(origin.dir, { c: "c" });
  const moved = commitFiles(origin.dir, { d: "d" });
  git(gitDir, "fetch", flag, "origin", "main:moved");
  const merge = git(gitDir, "commit-tree", "-m", "Merge", "-p", base, "-p", moved, `${moved}^{tree}`);

  const { workspaces } = await openWorkspaces({ gitDir, commit: base });
  const worktree = await workspaces.openWritable(merge);
  await output(worktree, "git log -p");
  expect(await output(worktree, `git diff --name-only ${base} HEAD`)).toBe("c\nd");
  expect(await worktree.snapshot()).toBe(git(gitDir, "rev-parse", `${merge}^{tree}`));
});

test("a failed command is rerun and marked flaky, but not after a timeout", async () => {
  const repository = createRepository({ a: "" });
  const { workspaces } = await openWorkspaces(repository);
  const dir = tempDir();
  const commands = [`[ -e ${dir}/seen ] || ! touch ${dir}/seen`, `echo >>${dir}/failed; false`];
  const { results } = await workspaces.check(repository.commit, commands, { ...ONCE, retries: 2 });
  expect(results).toMatchObject([
    { passed: true, flaky: true },
    { passed: false, flaky: false },
  ]);
  expect(readFileSync(join(dir, "failed"), "utf8")).toBe("\n\n\n");

  const slow = [`[ -e ${dir}/slept ] || { touch ${dir}/slept; sleep 60; }`];
  const report = await workspaces.check(repository.commit, slow, { timeoutMs: 1000, retries: 2 });
  expect(report.results).toMatchObject([{ passed: false, timed_out: true }]);
});
