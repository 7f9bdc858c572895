import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { folderCache, modes, ONCE, openWorkspaces, output } from "../fixture.js";

const INSTALL = { command: "grep -v broken package.json && mkdir -p node_modules && cp package.json node_modules/dep" };

async function checkOutput(workspaces, commit, command) {
  const { results } = await workspaces.check(commit, [command], ONCE);
  return results[0].output.trimEnd();
}

describe.each(modes("setup"))("with sandbox.mode %s", (mode) => {
  test("setup runs once for each set of manifests, and no agent can alter what it made", async () => {
    const repository = createRepository({ "package.json": "one" });
    const edited = commitFiles(repository.dir, { "a.js": "" });
    const upgraded = commitFiles(repository.dir, { "package.json": "two" });
    const { workspaces, setupCount } = await openWorkspaces(repository, { mode, setup: INSTALL });
    await output(await workspaces.openWritable(edited), "echo altered >node_modules/dep");

    const commits = [edited, upgraded, upgraded, repository.commit];
    const seen = await Promise.all(commits.map((commit) => checkOutput(workspaces, commit, "cat node_modules/dep")));
    expect(seen).toEqual(["one", "two", "two", "one"]);
    expect(setupCount()).toBe(2);
  });

  test("a setup that builds runs for each tree, and its output stays out of commits", async () => {
    const repository = createRepository({ source: "0", stamp: "" });
    const setup = { command: "mkdir out && cat s?urce >out/built && echo set >stamp" };
    const { workspaces } = await openWorkspaces(repository, { mode, setup });
    for (const source of ["1", "2", "3", "4", "5"]) {
      const commit = commitFiles(repository.dir, { source });
      expect(await checkOutput(workspaces, commit, "cat out/built stamp")).toBe(`${source}set`);
    }
    const worktree = await workspaces.openWritable(repository.commit);
    expect(await worktree.snapshot()).toBe(git(repository.dir, "rev-parse", `${repository.commit}^{tree}`));
    await output(worktree, "echo edited >stamp");
    expect(git(repository.dir, "diff", "--name-only", repository.commit, await worktree.snapshot())).toBe("stamp");
  });

  test.skipIf(lacks("venvs", "python3"))("a venv is on PATH and imports the checkout under test", async () => {
    const repository = createRepository({ "src/answer.py": "print('old')" });
    const commit = commitFiles(repository.dir, { "src/answer.py": "print('new')" });
    const command = [
      "python3 -m venv --without-pip .venv",
      'echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/editable.pth"',
      `printf '#!%s/.venv/bin/python\\nimport answer' "$PWD" >.venv/bin/answer`,
      "chmod +x .venv/bin/answer",
    ].join(" && ");
    const { workspaces, setupCount } = await openWorkspaces(repository, { mode, setup: { command } });
    expect(await checkOutput(workspaces, commit, "answer")).toBe("new");
    expect(setupCount()).toBe(1);
  });
});

test("install keeps the lock file's change, and nothing else that it made", async () => {
  const manifest = { name: "app", scripts: { postinstall: "touch built" } };
  const repository = createRepository({
    "package.json": JSON.stringify(manifest),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": {} } }),
    "dep/package.json": JSON.stringify({ name: "dep", version: "1.0.0" }),
  });
  const { workspaces } = await openWorkspaces(repository);
  const worktree = await workspaces.openWritable(repository.commit);
  const scripts = { postinstall: "touch built other" };
  writeFiles(worktree.dir, { "package.json": JSON.stringify({ scripts, dependencies: { dep: "file:dep" } }) });
  expect(await worktree.install()).toMatchObject({ exitCode: 0 });
  await output(worktree, "test -e node_modules/dep -a -e other");
  const changed = git(repository.dir, "diff", "--name-only", "HEAD", await worktree.snapshot());
  expect(changed).toBe("package-lock.json\npackage.json");
});

test("a setup that fails on the base names the key to set", async () => {
  const repository = createRepository({ a: "" });
  const { workspaces } = await openWorkspaces(repository, { setup: { command: "seq 9999; exit 4" } });
  await expect(workspaces.setUp()).rejects.toMatchObject({
    code: "setup_failed",
    message: expect.stringMatching(/exited with 4.*`setup\.command`.*9999/s),
  });
});

test("a setup that fails on a later commit fails its checks, and leaves the agent able to mend it", async () => {
  const repository = createRepository({ "package.json": "one" });
  const commit = commitFiles(repository.dir, { "package.json": "broken" });
  const { workspaces } = await openWorkspaces(repository, { setup: INSTALL });
  const { results } = await workspaces.check(commit, ["true", ":"], ONCE);
  const failed = { passed: false, output: expect.stringContaining("on this commit") };
  expect(results).toMatchObject([failed, failed]);
  expect(await output(await workspaces.openWritable(commit), "cat node_modules/dep")).toBe("one");
});

test("dependencies are not copied through a link that a commit put in a folder's place", async () => {
  const repository = createRepository({ "part/a": "" });
  const outside = tempDir();
  rmSync(join(repository.dir, "part"), { recursive: true });
  symlinkSync(outside, join(repository.dir, "part"));
  const { workspaces } = await openWorkspaces(repository, { setup: { command: "cd ./par? && mkdir node_modules" } });
  await workspaces.openWritable(commitFiles(repository.dir, {}));
  expect(readdirSync(outside)).toEqual([]);
});

test("reading needs neither the preparation nor setup's secrets", async () => {
  const repository = createRepository({ a: "text" });
  const refuse = () => {
    throw new Error("asked");
  };
  const hooks = { prepare: refuse, setupSecrets: refuse };
  const { workspaces } = await openWorkspaces(repository, { setup: { command: "true" }, hooks });
  expect(await output(await workspaces.openReadOnly(repository.commit), "cat a")).toBe("text");
  await expect(workspaces.setUp()).rejects.toThrow("asked");
});

describe("the dependency cache", () => {
  const download =
    "mkdir -p ~/.cache/pip node_modules; echo token >~/.npmrc; [ -e ~/.cache/pip/a ] || echo $$ >~/.cache/pip/a";
  const setup = { command: `${download}; echo dep >node_modules/dep` };

  test("is warmed once with dependency folders alone, and spares a later job the download", async () => {
    const repository = createRepository({ a: "" });
    const cache = folderCache();
    const job = () => openWorkspaces(repository, { setup, cache });
    const [first, second, third] = [await job(), await job(), await job()];
    expect(await first.workspaces.warm()).toBe("saved");
    expect(await second.workspaces.warm()).toBe("present");
    expect(second.setupCount()).toBe(0);

    const entry = join(cache.dir, readdirSync(cache.dir)[0]);
    expect(readdirSync(join(entry, "home"))).toEqual([".cache"]);
    expect(readdirSync(join(entry, "work"))).toEqual(["node_modules"]);
    const downloaded = ({ workspaces }) => checkOutput(workspaces, repository.commit, "cat ~/.cache/pip/a");
    expect(await downloaded(third)).toBe(await downloaded(first));
  });

  test("takes no file that holds one of setup's secrets, nor does a later setup get one", async () => {
    const repository = createRepository({ "package.json": "one" });
    const command = 'mkdir -p node_modules; echo "${INDEX#*:*:}" >>node_modules/login; touch node_modules/dep';
    const hooks = { setupSecrets: () => ({ INDEX: "https://me:planted-password@example.invalid" }) };
    const cache = folderCache();
    const { workspaces } = await openWorkspaces(repository, { setup: { command, secrets: ["INDEX"] }, cache, hooks });
    await workspaces.warm();
    expect(readdirSync(join(cache.dir, readdirSync(cache.dir)[0], "work/node_modules"))).toEqual(["dep"]);
    const later = commitFiles(repository.dir, { "package.json": "two" });
    expect(await checkOutput(workspaces, later, "cat node_modules/login")).toBe("");
  });

  test("takes nothing once a model's command has run", async () => {
    const repository = createRepository({ a: "" });
    const cache = folderCache();
    const { workspaces } = await openWorkspaces(repository, { setup, cache });
    await output(await workspaces.openReadOnly(repository.commit), "true");
    await workspaces.openWritable(repository.commit);
    expect(readdirSync(cache.dir)).toEqual([]);
  });

  test("fails no run when it is broken, or when setup cannot use what it restored", async () => {
    const repository = createRepository({ a: "" });
    const refuse = () => Promise.reject(new Error("503"));
    const broken = await openWorkspaces(repository, { setup, cache: { has: refuse, restore: refuse, save: refuse } });
    expect(await broken.workspaces.warm()).toBe("read-only");

    const picky = { setup: { command: "mkdir node_modules" }, cache: folderCache() };
    await (await openWorkspaces(repository, picky)).workspaces.warm();
    const { workspaces, setupCount } = await openWorkspaces(repository, picky);
    expect(await checkOutput(workspaces, repository.commit, "ls")).toBe("a\nnode_modules");
    expect(setupCount()).toBe(2);
  });
});
