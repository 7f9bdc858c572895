import { rmSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure.js";
import { branchesIn, workIn, type Branches, type BranchMove, type MoveResult } from "./branches.js";
import { Git } from "./git.js";

/** A live git holds a ref's lock for milliseconds. */
const ABANDONED_AFTER_MS = 5000;
const POLL_MS = 25;

/** Waits until a ref's lock is released, and removes one that a killed git has left. */
async function waitForLock(path: string): Promise<void> {
  for (;;) {
    // The check and the removal are synchronous: during an await between them, a live git could take the lock again.
    const lock = statSync(path, { throwIfNoEntry: false });
    if (lock === undefined) return;
    if (Math.abs(Date.now() - lock.mtimeMs) > ABANDONED_AFTER_MS) return rmSync(path, { force: true });
    await sleep(POLL_MS);
  }
}

function instruction({ branch, from, to }: BranchMove): string {
  const ref = `refs/heads/${branch}`;
  if (to === null) return `delete ${ref}\0${from ?? ""}\0`;
  return from === null ? `create ${ref}\0${to}\0` : `update ${ref}\0${to}\0${from ?? ""}\0`;
}

/**
 * The user's repository, with new objects written to the folder `dir`. Work is made into objects before it is
 * judged, and what is refused, such as a huge file or a secret, must not stay in the user's `.git`.
 */
export async function withScratchObjects(git: Git, commonDir: string, dir: string): Promise<Git> {
  await mkdir(join(dir, "info"), { recursive: true });
  await writeFile(join(dir, "info", "alternates"), `${join(commonDir, "objects")}\n`);
  return new Git(git.dir, { ...process.env, GIT_OBJECT_DIRECTORY: dir });
}

/** The branches of the user's own repository, moved under git's own locks. */
export class LocalBranches implements Branches {
  constructor(
    private readonly git: Git,
    /** The same repository, from `withScratchObjects`. Its objects are copied in when a branch comes to need them. */
    private readonly scratch: Git = git,
  ) {}

  peek(branch: string): Promise<string | null> {
    return this.git.resolve(`refs/heads/${branch}`);
  }

  async list(prefix: string): Promise<{ branch: string; tip: string }[]> {
    const listing = await this.git.text(["for-each-ref", "--format=%(objectname)%09%(refname)", "refs/heads"]);
    return branchesIn(listing, prefix);
  }

  tip(branch: string): Promise<string | null> {
    return this.peek(branch);
  }

  follow(branch: string): Promise<string | null> {
    return this.peek(branch);
  }

  /** A local repository has nothing more to fetch. */
  async deepen(): Promise<void> {}

  async need(commit: string): Promise<void> {
    if (await this.git.has(commit)) return;
    throw new Failure("state", `The run needs commit ${commit}, which this repository no longer has. Fetch it.`);
  }

  async move(moves: BranchMove[]): Promise<MoveResult> {
    await this.refuseCheckedOut(moves);
    await this.copyIn(workIn(moves));
    const input = moves.map(instruction).join("");
    const { code, stderr } = await this.git.attempt(["update-ref", "-z", "--stdin"], { input });
    if (code === 0) return { outcome: "moved" };
    if (/but expected|reference already exists|unable to resolve reference/.test(stderr))
      return { outcome: "lost", detail: stderr };
    const lock = /Unable to create '(.+\.lock)': File exists/.exec(stderr)?.[1];
    if (lock === undefined) throw new Failure("setting", `Git refused to move a branch.\n\n${stderr.trim()}`);
    // Any other lock, such as that of `packed-refs`, guards the user's branches too, so Harness must not remove it.
    const isOwn = moves.some(({ branch }) => lock.endsWith(`refs/heads/${branch}.lock`));
    if (!isOwn) return { outcome: "locked", detail: stderr };
    await waitForLock(lock);
    return this.move(moves);
  }

  private async copyIn(commits: string[]): Promise<void> {
    if (this.scratch === this.git || commits.length === 0) return;
    const listing = ["rev-list", "--objects", "--missing=allow-any", ...commits, "--not", "--branches", "--remotes"];
    const input = await this.scratch.bytes([...listing, "--"]);
    const pack = await this.scratch.bytes(["pack-objects", "--quiet", "--local", "--stdout", "--window=0"], { input });
    await this.git.bytes(["unpack-objects", "-q"], { input: pack });
  }

  /** Moving a branch under a checkout would change what the user's HEAD means. */
  private async refuseCheckedOut(moves: BranchMove[]): Promise<void> {
    const fields = (await this.git.text(["worktree", "list", "--porcelain"])).split("\n");
    const inUse = moves.find(({ branch }) => fields.includes(`branch refs/heads/${branch}`));
    if (!inUse) return;
    throw new Failure("setting", `The branch ${inUse.branch} is checked out. Switch to another one, and run again.`);
  }
}
