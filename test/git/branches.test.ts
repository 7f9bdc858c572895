import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { Git } from "../../actions/lib/git/git.js";
import { LocalBranches } from "../../actions/lib/git/local-branches.js";
import { RemoteBranches } from "../../actions/lib/git/remote-branches.js";
import { createRepository, git, writeFiles } from "../support/repository.js";

const local = (gitDir) => new LocalBranches(new Git(gitDir));
const remote = (gitDir) => new RemoteBranches(new Git(gitDir), { url: gitDir, token: null });

function leaveLock(gitDir, name, ageMs) {
  writeFiles(gitDir, { [name]: "" });
  const time = new Date(Date.now() - ageMs);
  utimesSync(join(gitDir, name), time, time);
  return join(gitDir, name);
}

it.each([local, remote])("lists the branches under a prefix (%#)", async (open) => {
  const { dir, gitDir, commit } = createRepository({ a: "a" });
  for (const name of ["harness/GH-1", "harness/work/local-größe", "my/harness/work/x"]) git(dir, "branch", name);
  expect(await open(gitDir).list("harness/work/")).toEqual([{ branch: "harness/work/local-größe", tip: commit }]);
  expect(await open(gitDir).list("none/")).toEqual([]);
});

describe("a ref lock", () => {
  it("that a killed git left on Harness's branches is removed", async () => {
    const { dir, gitDir, commit } = createRepository({ a: "a" });
    const names = ["harness-state", "harness/work/local-a"];
    leaveLock(gitDir, "refs/heads/harness-state.lock", 4500);
    leaveLock(gitDir, "refs/heads/harness/work/local-a.lock", 60_000);
    await local(gitDir).move(names.map((branch) => ({ branch, from: null, to: commit })));
    expect(git(dir, "rev-parse", ...names)).toBe(`${commit}\n${commit}`);
  });

  it("that a live git holds is waited for", async () => {
    const { gitDir, commit } = createRepository({ a: "a" });
    const lock = leaveLock(gitDir, "refs/heads/harness-state.lock", 0);
    const moving = local(gitDir).move([{ branch: "harness-state", from: null, to: commit }]);
    await sleep(400);
    expect(existsSync(lock)).toBe(true);
    rmSync(lock);
    expect(await moving).toEqual({ outcome: "moved" });
  });

  it("on all of the user's refs is named and left alone", async () => {
    const { dir, gitDir } = createRepository({ a: "a" });
    git(dir, "branch", "harness/work/local-a");
    const lock = leaveLock(gitDir, "packed-refs.lock", 60_000);
    const result = await local(gitDir).move([{ branch: "harness/work/local-a", to: null }]);
    expect(result).toEqual({ outcome: "locked", detail: expect.stringContaining(lock) });
    expect(existsSync(lock)).toBe(true);
  });

  it("on a server is told from a refusal and from a lost reply", async () => {
    const { gitDir, commit } = createRepository({ a: "a" });
    leaveLock(gitDir, "refs/heads/harness-state.lock", 0);
    const result = await remote(gitDir).move([{ branch: "harness-state", from: null, to: commit }]);
    expect(result.outcome).toBe("locked");
  });
});
