import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { checkReply, route } from "../../support/github/contract.js";
import { startGitHub } from "../../support/github/index.js";
import { commitFiles, git, GIT_ENV, tempDir } from "../../support/repository.js";
import { failOnce } from "./connect.js";

async function clone(settings) {
  const github = await startGitHub(settings);
  const dir = tempDir();
  const env = { ...process.env, ...GIT_ENV, GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "" };
  const remote = (...args) => promisify(execFile)("git", args, { cwd: dir, env });
  await remote("clone", "--depth=1", github.cloneUrl, ".");
  const branches = () => git(github.gitDir, "branch", "--format=%(refname:short)").split("\n");
  return { github, dir, remote, branches };
}

test("serves git to the holder of a token, and counts a large push once", async () => {
  const { github, dir, remote } = await clone({ defaultBranch: "trunk" });
  await expect(remote("ls-remote", `${github.serverUrl}/${github.repo}`)).rejects.toThrow(/Username/);
  const commit = commitFiles(dir, { "large.bin": randomBytes(2 << 20) });
  await remote("push", "--atomic", "origin", "HEAD:refs/heads/a", "HEAD:refs/heads/b");
  expect(git(github.gitDir, "rev-parse", "b")).toBe(commit);
  expect(github.requests).toMatchObject([{ operation: "git/push", refs: ["refs/heads/a", "refs/heads/b"] }]);
});

test("an atomic push that loses a race moves nothing", async () => {
  const { github, dir, remote, branches } = await clone();
  commitFiles(dir, { "a.txt": "ours" });
  github.intercept = ({ when }) => void (when === "before" && github.commit("main", { "a.txt": "theirs" }));
  await expect(remote("push", "--atomic", "origin", "HEAD:main", "HEAD:refs/heads/work")).rejects.toThrow(/rejected/);
  expect(branches()).toEqual(["main"]);
});

test("a push whose reply is dropped has happened", async () => {
  const { github, remote, branches } = await clone();
  failOnce(github, "git/push", "after", "drop");
  await expect(remote("push", "origin", "HEAD:refs/heads/work")).rejects.toThrow();
  expect(branches()).toEqual(["main", "work"]);
});

test("rejects pushes in GitHub's words", async () => {
  const { github, dir, remote, branches } = await clone({
    rejectedBranches: ["harness-*"],
    rejectWorkflowChanges: true,
  });
  const push = (branch) => remote("push", "origin", `HEAD:refs/heads/${branch}`);
  await push("fine");
  await expect(push("harness-state")).rejects.toThrow(/GH013[^]*\(push declined due to repository rule violations\)/);
  commitFiles(dir, { ".github/workflows/ci.yml": "on: push\n" });
  await expect(push("work")).rejects.toThrow("(refusing to allow a GitHub App to create or update workflow `.github/");
  github.settings.deniedPermissions = ["contents: write"];
  await expect(push("work")).rejects.toThrow(/denied to github-actions[^]*403/);
  expect(branches()).toEqual(["fine", "main"]);
});

test("collects the requests that GitHub's description does not allow", async () => {
  const github = await startGitHub();
  const headers = { authorization: `token ${github.token}` };
  await fetch(`${github.apiUrl}/user`, { headers });
  await fetch(`${github.apiUrl}/repos/${github.repo}/issues?state=shut`, { headers });
  await fetch(`${github.apiUrl}/repos/${github.repo}/issues/1/comments`, { method: "POST", headers, body: "{}" });
  expect(github.violations.splice(0)).toEqual([
    expect.stringContaining("no such operation"),
    expect.stringContaining("parameters/state"),
    expect.stringContaining("required property 'body'"),
  ]);
});

test("checks its own replies", () => {
  const { operation } = route("GET", new URL("http://127.0.0.1/repos/a/b/issues/1"));
  expect(checkReply(operation, { status: 200, body: { number: 1 } })).toEqual([expect.stringContaining("required")]);
  expect(checkReply(operation, { status: 201 })).toEqual(["the status 201 is not described"]);
});
