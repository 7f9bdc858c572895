import { resolve } from "node:path";
import { exec } from "../../base/exec.js";
import { Failure, messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { Git } from "../../git/git.js";

/** The user's repository. Harness reads it and adds branches to it, and leaves its files, index and HEAD alone. */
export interface UserCheckout {
  dir: string;
  git: Git;
  /** The git directory that all of its worktrees share. */
  commonDir: string;
}

export async function findCheckout(cwd: string): Promise<UserCheckout> {
  try {
    const args = ["rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"];
    const stdout = await exec("git", args, { cwd });
    const [dir = cwd, gitDir = cwd, commonDir = gitDir] = stdout.split("\n");
    return { dir, git: new Git(gitDir), commonDir: resolve(cwd, commonDir) };
  } catch (error) {
    const cause = messageOf(error).trim().split("\n").at(-1);
    throw new Failure(
      "config",
      `Harness needs git, and runs inside a checkout of the repository to change. (${cause})`,
    );
  }
}

async function symbolicRef(git: Git, name: string, prefix: string): Promise<string | null> {
  const target = (await git.attempt(["symbolic-ref", "--quiet", name])).stdout.toString().trim();
  return target.startsWith(prefix) ? target.slice(prefix.length) : null;
}

/** The remote's default branch where git knows it, else a usual name, else the branch that is checked out. */
export async function defaultBranchOf({ git }: UserCheckout): Promise<string> {
  const remoteHead = await symbolicRef(git, "refs/remotes/origin/HEAD", "refs/remotes/origin/");
  if (remoteHead !== null) return remoteHead;
  for (const name of ["main", "master", "trunk"]) {
    if (await git.resolve(`refs/heads/${name}`)) return name;
  }
  const current = await symbolicRef(git, "HEAD", "refs/heads/");
  if (current !== null) return current;
  throw new Failure("config", "HEAD is detached and there is no default branch. Check out the branch to start from.");
}

/** `main` means the local branch and `origin/main` the remote's; either stands in when the other is missing. */
export async function baseTipOf(
  { git }: UserCheckout,
  branch: string,
  { git: settings }: Config,
): Promise<string | null> {
  const [local, tracking] = await Promise.all([
    git.resolve(`refs/heads/${branch}`),
    git.resolve(`refs/remotes/${settings.remote}/${branch}`),
  ]);
  return settings.base_branch === `${settings.remote}/${branch}` ? (tracking ?? local) : (local ?? tracking);
}

export async function remoteUrlOf({ git }: UserCheckout, remote: string): Promise<string | null> {
  const { code, stdout } = await git.attempt(["remote", "get-url", "--", remote]);
  return code === 0 ? stdout.toString().trim() : null;
}
