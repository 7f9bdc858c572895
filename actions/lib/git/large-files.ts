import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Failure } from "../run/failure.js";
import { Git, type GitOptions, type GitResult } from "./git.js";

const LONGEST_POINTER = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})$/gm;
const REFUSED = /quota|budget|disabled|too large|size must be|Authorization error|not found|credentials/i;

/**
 * A repository's Git LFS objects. git-lfs only ever runs in an empty repository of its own: anywhere else it would take
 * its server from a `.lfsconfig` that an agent can write.
 */
export class LargeFiles {
  private folder: string | undefined;

  constructor(private readonly git: Git) {}

  /** Stores a file's content, and gives what stands for it in a commit. */
  async pointerTo(path: string, content: Buffer, signal: AbortSignal): Promise<Buffer> {
    const isPointer = content.length < LONGEST_POINTER && content.toString("latin1").search(POINTER) === 0;
    if (isPointer || content.length === 0) return content;
    const { code, stdout, stderr } = await this.lfs(path, [], ["clean"], { input: content, signal });
    if (code === 0) return stdout;
    throw new Failure("setting", `git-lfs could not store ${path}.\n\n${stderr.trim()}`);
  }

  /** The files that hold the content of the pointers in some blobs. An object that is not here came from the remote. */
  async storedFor(blobs: Buffer): Promise<string[]> {
    const ids = [...blobs.toString("latin1").matchAll(POINTER)].map(([, id = ""]) => id);
    if (ids.length === 0) return [];
    const objects = join(await this.storage(), "objects");
    return ids.map((id) => join(objects, id.slice(0, 2), id.slice(2, 4), id)).filter((file) => existsSync(file));
  }

  /** Sends the stored objects that the commits name. */
  async upload(commits: string[], url: string, env: NodeJS.ProcessEnv): Promise<void> {
    if (commits.length === 0 || !existsSync(await this.storage())) return;
    const ids = (await this.storedFor(await this.smallBlobsOf(commits))).map((file) => basename(file));
    if (ids.length === 0) return;

    const settings = [`remote.origin.url=${url}`, "lfs.locksverify=false"];
    const args = ["push", "--object-id", "origin", "--stdin"];
    const { code, stderr } = await this.lfs("A file of this work", settings, args, { input: ids.join("\n"), env });
    if (code === 0) return;
    const advice = "Check that the repository has Git LFS switched on, and storage left.";
    throw new Failure(
      REFUSED.test(stderr) ? "setting" : "network",
      `Could not upload the work's Git LFS files, so its branch was not pushed. ${advice}\n\n${stderr.trim()}`,
    );
  }

  private async smallBlobsOf(commits: string[]): Promise<Buffer> {
    const small = [`--filter=blob:limit=${LONGEST_POINTER}`, "--filter=object:type=blob"];
    const unpushed = [...commits, "--not", "--remotes", "--glob=refs/fetched"];
    const input = await this.git.bytes(["rev-list", "--objects", "--no-object-names", ...small, ...unpushed, "--"]);
    return this.git.bytes(["cat-file", "--batch"], { input });
  }

  /** Where the repository's own git-lfs looks for objects. */
  private async storage(): Promise<string> {
    this.folder ??= resolve(
      await this.git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
      await this.git.text(["config", "--default=lfs", "--get", "lfs.storage"]),
    );
    return this.folder;
  }

  private async lfs(subject: string, settings: string[], args: string[], options: GitOptions): Promise<GitResult> {
    const cwd = await mkdtemp(join(tmpdir(), "harness-lfs-"));
    const empty = new Git(join(cwd, ".git"));
    // GIT_DIR, or the storage as a flag, would also hold for a remote that is a folder, which would then get nothing.
    const inside = { cwd, env: { ...options.env, GIT_DIR: undefined } };
    try {
      await empty.text(["init", "--quiet", "--template="], inside);
      await empty.text(["config", "lfs.storage", await this.storage()]);
      const flags = settings.flatMap((setting) => ["-c", setting]);
      const result = await empty.attempt([...flags, "lfs", ...args], { ...options, ...inside });
      if (!result.stderr.includes("'lfs' is not a git command")) return result;
      const advice = "Install it where Harness runs, then start the run again.";
      throw new Failure("setting", `${subject} belongs in Git LFS, and git-lfs is not installed. ${advice}`);
    } finally {
      await rm(cwd, { recursive: true, force: true });
    }
  }
}
