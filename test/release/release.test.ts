import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { cleanEnv, runProcess } from "../support/process.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../support/repository.js";
import { ROOT, shipped } from "../support/shipped.js";

function project() {
  const remote = tempDir();
  git(remote, "init", "--quiet", "--bare");
  const { dir } = createRepository({ "README.md": "" });
  git(dir, "remote", "add", "origin", remote);
  const commit = (version) => commitFiles(dir, { "package.json": JSON.stringify({ version }) });
  const tags = () => {
    const lines = git(remote, "tag", "--format=%(refname:short) %(objectname)").split("\n").filter(Boolean);
    return Object.fromEntries(lines.map((line) => line.split(" ")));
  };
  async function release(...args) {
    const outputs = join(tempDir(), "outputs");
    const env = cleanEnv({ GITHUB_OUTPUT: outputs });
    const result = await runProcess(process.execPath, [join(ROOT, "scripts/release.js"), ...args], { cwd: dir, env });
    return { ...result, outputs: result.code === 0 ? readFileSync(outputs, "utf8") : null };
  }
  return { dir, remote, commit, tags, release };
}

describe("a release", () => {
  it("tags its version, and moves the major tag only forwards", async () => {
    const { commit, tags, release } = project();
    const commits = {};
    for (const [version, v1, prerelease, latest] of [
      ["1.9.0", "1.9.0", false, true],
      ["1.11.0-rc.1", "1.9.0", true, false],
      ["1.10.0", "1.10.0", false, true],
      ["1.9.1", "1.10.0", false, false],
      ["2.0.0", "1.10.0", false, true],
      ["1.10.1", "1.10.1", false, false],
    ]) {
      commits[version] = commit(version);
      const { outputs, output } = await release(version);

      expect(outputs, output).toBe(`tag=v${version}\nprerelease=${prerelease}\nlatest=${latest}\n`);
      expect(tags()).toMatchObject({ [`v${version}`]: commits[version], v1: commits[v1] });
    }
    expect(tags().v2).toBe(commits["2.0.0"]);
  });

  it("pushes nothing in a dry run, or for a version that is malformed, not the package's, uncommitted or taken", async () => {
    const { dir, commit, tags, release } = project();
    const refusal = (cause) => ({ code: 1, stderr: expect.stringContaining(cause) });
    const first = commit("1.0.0");

    expect(await release("v1.0.0", "--dry-run")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Would tag"),
    });
    const help = await runProcess(process.execPath, [join(ROOT, "scripts/release.js"), "--help"], { cwd: dir });
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining("Usage:") });
    expect(await release("1.0")).toMatchObject(refusal("is no version"));
    expect(await release("1.0.1")).toMatchObject(refusal("package.json has 1.0.0"));
    writeFiles(dir, { "README.md": "Changed" });
    expect(await release("1.0.0")).toMatchObject(refusal("uncommitted changes"));
    expect(tags()).toEqual({});

    git(dir, "push", "--quiet", "origin", "HEAD:refs/tags/v1.0.0");
    commit("1.0.0");
    expect(await release("1.0.0")).toMatchObject(refusal("v1.0.0 exists"));
    expect(tags()).toEqual({ "v1.0.0": first });
  });

  it("leaves no version behind when the remote refuses the major tag", async () => {
    const { remote, commit, tags, release } = project();
    writeFiles(remote, { "hooks/update": '#!/bin/sh\ntest "$1" != refs/tags/v1\n' });
    chmodSync(join(remote, "hooks/update"), 0o755);
    commit("1.0.0");

    expect(await release("1.0.0")).toMatchObject({ code: 1, stderr: expect.stringContaining("No tag was pushed") });
    expect(tags()).toEqual({});
  });
});

describe("the Marketplace listing", () => {
  it("has an author, an icon, a colour that GitHub takes, and a description within the limit", () => {
    const { author, branding, description } = parse(shipped("action.yml"));

    expect([author, branding.icon]).toEqual([expect.any(String), expect.any(String)]);
    expect(branding.color).toMatch(/^(white|black|yellow|blue|green|orange|red|purple|gray-dark)$/);
    expect(description.length).toBeLessThan(125);
  });
});
