import { existsSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Failure } from "../base/failure.js";
import { downloadFailureReason } from "./download.js";
import { Git, type GitOptions, type GitResult } from "./git.js";
import { transportEnv, type Origin, type Remote } from "./remote.js";

const LONGEST_POINTER = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})$/gm;
const REFUSED = /quota|budget|disabled|too large|size must be|Authorization error|not found|credentials/i;
const DOWNLOAD_MS = 300_000;
const SHORT_TIMEOUTS = [
  "lfs.dialtimeout=10",
  "lfs.tlstimeout=10",
  "lfs.activitytimeout=10",
  "lfs.transfer.maxretries=1",
];
/** Overrides the user's path filters. They would skip files here, because `commitListing` names each file by its id. */
const EVERY_FILE = ["--include=", "--exclude="];

export interface Pointer {
  id: string;
  size: number;
}

export function pointerIn(blob: Buffer | undefined): Pointer | null {
  const text = blob && blob.length < LONGEST_POINTER ? blob.toString("latin1") : "";
  const [, id, size] = /^version https:\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\s*$/.exec(text) ?? [];
  return id === undefined ? null : { id, size: Number(size) };
}

const fileIn = (storage: string, id: string) => join(storage, "objects", id.slice(0, 2), id.slice(2, 4), id);

/**
 * Sends the token with the batch request only. The answer to it gives each object's address and its own credentials.
 */
function batchEnv({ url, token }: Remote): NodeJS.ProcessEnv {
  return transportEnv({ url: `${url.replace(/(\.git)?\/?$/, ".git")}/info/lfs/objects/batch`, token });
}

/** git-lfs fetches only the pointers in a commit. This is the `git fast-import` input for a commit that holds them. */
function commitListing(pointers: Pointer[]): string {
  const files = pointers.map(({ id, size }) => {
    const text = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize ${size}\n`;
    return `M 100644 inline ${id}\ndata ${text.length}\n${text}`;
  });
  return `commit refs/heads/wanted\ncommitter Harness <> 0 +0000\ndata 0\n${files.join("")}`;
}

/**
 * A repository's Git LFS objects. git-lfs only ever runs in an empty repository of its own: anywhere else it would take
 * its server from a `.lfsconfig` that an agent can write.
 */
export class LargeFiles {
  private folder: string | undefined;

  constructor(private readonly git: Git) {}

  /** Stores a file's content, and returns the pointer that is committed in its place. */
  async pointerTo(path: string, content: Buffer, signal: AbortSignal): Promise<Buffer> {
    const isPointer = content.length < LONGEST_POINTER && content.toString("latin1").search(POINTER) === 0;
    if (isPointer || content.length === 0) return content;
    const { code, stdout, stderr } = await this.lfs(path, [], ["clean"], { input: content, signal });
    if (code === 0) return stdout;
    throw new Failure("setting", `git-lfs could not store ${path}.\n\n${stderr.trim()}`);
  }

  /** The stored files for the pointers in some blobs. An object that is not stored here is on the remote already. */
  async storedFor(blobs: Buffer): Promise<string[]> {
    const ids = [...blobs.toString("latin1").matchAll(POINTER)].map(([, id = ""]) => id);
    if (ids.length === 0) return [];
    const storage = await this.storage();
    return ids.map((id) => fileIn(storage, id)).filter((file) => existsSync(file));
  }

  /** Finds or downloads the pointers' contents. Returns their files by id, and the reason if any is missing. */
  async obtain(pointers: Pointer[], { remote, clones }: Origin, baseCommit: string, signal: AbortSignal) {
    const storages = [await this.storage(), ...clones.map((dir) => join(dir, "lfs"))];
    const found = new Map<string, string>();
    const missing = () =>
      pointers.filter(({ id, size }) => {
        const files = storages.map((storage) => fileIn(storage, id));
        const file = files.find((file) => statSync(file, { throwIfNoEntry: false })?.size === size);
        if (file) found.set(id, file);
        return !file;
      });
    if (missing().length === 0 || remote === null) return { found, reason: "the repository has no remote" };

    // A run uploads to the remote's own server even when the base's `.lfsconfig` names another, so both are tried.
    const named = await this.git.attempt(["config", "--no-includes", `--blob=${baseCommit}:.lfsconfig`, "lfs.url"]);
    const servers = named.code === 0 ? [[`lfs.url=${named.stdout.toString().trim()}`], []] : [[]];
    let reason = "";
    for (const server of servers) {
      const failure = await this.download(missing(), remote, server, signal);
      reason ||= failure;
      if (missing().length === 0) break;
    }
    return { found, reason };
  }

  /** Sends the stored objects that the commits name. */
  async upload(commits: string[], remote: Remote): Promise<void> {
    if (commits.length === 0 || !existsSync(await this.storage())) return;
    const ids = (await this.storedFor(await this.smallBlobsOf(commits))).map((file) => basename(file));
    if (ids.length === 0) return;

    const settings = [`remote.origin.url=${remote.url}`, "lfs.locksverify=false"];
    const args = ["push", "--object-id", "origin", "--stdin"];
    const { code, stderr } = await this.lfs("A file of this work", settings, args, {
      input: ids.join("\n"),
      env: { ...batchEnv(remote), GIT_LFS_FORCE_PROGRESS: "1" },
      isTransfer: true,
    });
    if (code === 0) return;
    const advice = "Check that the repository has Git LFS switched on, and storage left.";
    throw new Failure(
      REFUSED.test(stderr) ? "setting" : "network",
      `Could not upload the work's Git LFS files, so its branch was not pushed. ${advice}\n\n${stderr.trim()}`,
    );
  }

  /** Returns the reason for any object that was not downloaded. */
  private async download(pointers: Pointer[], remote: Remote, server: string[], signal: AbortSignal): Promise<string> {
    const settings = [`remote.origin.url=${remote.url}`, ...server, ...SHORT_TIMEOUTS];
    const options = { env: batchEnv(remote), signal, timeoutMs: DOWNLOAD_MS, commit: commitListing(pointers) };
    try {
      const result = await this.lfs("A file", settings, ["fetch", ...EVERY_FILE, "origin", "wanted"], options);
      return downloadFailureReason({ ...result, stderr: result.stderr.replace(/^(fetch: )?Fetching .*\n/i, "") });
    } catch (error) {
      if (error instanceof Failure) return "git-lfs is not installed";
      throw error;
    }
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

  /** Runs git-lfs in a new, empty repository. `subject` opens the message that says git-lfs is not installed. */
  private async lfs(
    subject: string,
    settings: string[],
    args: string[],
    options: GitOptions & { commit?: string },
  ): Promise<GitResult> {
    const cwd = await mkdtemp(join(tmpdir(), "harness-lfs-"));
    const empty = new Git(join(cwd, ".git"));
    // GIT_DIR is unset, and the storage is set in the config file instead of by a flag. A remote that is a local folder
    // would inherit both, and would then receive no objects.
    const inside = { cwd, env: { ...options.env, GIT_DIR: undefined } };
    try {
      await empty.text(["init", "--quiet", "--template="], inside);
      await empty.text(["config", "lfs.storage", await this.storage()]);
      if (options.commit) await empty.text(["fast-import", "--quiet"], { input: options.commit });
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
