import { randomUUID } from "node:crypto";
import { copyFile, lstat, readFile, rm, stat, utimes } from "node:fs/promises";
import type { Git, GitOptions } from "../git/git.js";
import type { History } from "./history.js";

/** A path as git gave it, which need not be UTF-8, beside its readable form. */
interface GitPath {
  bytes: Buffer;
  path: string;
}

type LeavesOut = (path: string) => boolean;

const SUBMODULE_MODE = "160000";
const EXECUTABLE = 0o100;
const LAST_SNAPSHOT_MS = 5000;
const NUL = Buffer.from([0]);

function splitPaths(output: Buffer): GitPath[] {
  const fields = output.toString("latin1").split("\0").slice(0, -1);
  return fields.map((field) => Buffer.from(field, "latin1")).map((bytes) => ({ bytes, path: bytes.toString() }));
}

function joinPaths(paths: Buffer[]): Buffer {
  return Buffer.concat(paths.flatMap((bytes) => [bytes, NUL]));
}

/** By the index's own time git knows which files may have changed within the same clock tick, so a copy keeps it. */
export async function copyIndex(source: string, target: string): Promise<void> {
  const { atime, mtimeMs } = await stat(source);
  await copyFile(source, target);
  await utimes(target, atime, new Date(Math.floor(mtimeMs)));
}

/**
 * A folder's private index. It uses plumbing alone: `git add` and `git status` run git inside nested repositories,
 * under whatever config was planted there.
 */
export class FileIndex {
  private readonly git: Git;
  private readonly options: GitOptions;

  constructor(
    private readonly history: History,
    private readonly workDir: string,
    readonly file: string,
    private readonly signal: AbortSignal,
  ) {
    this.git = history.plainGit;
    this.options = { cwd: workDir, env: { GIT_WORK_TREE: workDir, GIT_INDEX_FILE: file }, signal };
  }

  async checkOut(commit: string): Promise<void> {
    await this.git.bytes(["read-tree", "--reset", "-u", commit], { ...this.options, settings: ["checkout.workers=0"] });
  }

  /** What is not in the commit, ignored or not. A folder stands for all that it holds. */
  async untracked(): Promise<string[]> {
    const paths = await this.git.fields(["ls-files", "-z", "--others", "--directory"], this.options);
    return paths.map((path) => path.replace(/\/$/, ""));
  }

  /** The commit's files that now hold something else. */
  async modified(): Promise<string[]> {
    const args = ["diff", "-z", "--name-only", "--no-renames", "--diff-filter=MT", "--ignore-submodules=all"];
    return this.git.fields(args, this.options);
  }

  /** The new files that git would add. */
  async added(): Promise<string[]> {
    return (await this.others()).map(({ path }) => path);
  }

  /** The folder as a tree. Paths that are left out stay as the commit has them. */
  async writeTree(leavesOut: { tracked: LeavesOut; added: LeavesOut }): Promise<string> {
    // A job that is stopping still saves its half-done work, but cannot wait long for that.
    const signal = this.signal.aborted ? AbortSignal.timeout(LAST_SNAPSHOT_MS) : this.signal;
    const draft = new FileIndex(this.history, this.workDir, `${this.file}-${randomUUID()}`, signal);
    await copyIndex(this.file, draft.file);
    try {
      await draft.stageTracked(leavesOut.tracked);
      await draft.stageAdded(leavesOut.added);
      return await this.git.text(["write-tree"], draft.options);
    } finally {
      await rm(draft.file, { force: true });
    }
  }

  private async stageTracked(leavesOut: LeavesOut): Promise<void> {
    const fields = splitPaths(await this.git.bytes(["diff-files", "-z", "--ignore-submodules=dirty"], this.options));
    const gone: GitPath[] = [];
    const changed: GitPath[] = [];
    for (const [position, file] of fields.entries()) {
      if (position % 2 === 0 || leavesOut(file.path)) continue;
      const [, mode, , , status] = fields[position - 1]?.path.split(" ") ?? [];
      if (mode === SUBMODULE_MODE && status === "M") continue;
      (status === "D" || mode === SUBMODULE_MODE ? gone : changed).push(file);
    }
    await this.update(["--force-remove"], gone);
    await this.stage([], changed);
  }

  private async stageAdded(leavesOut: LeavesOut): Promise<void> {
    const found = (await this.others()).filter(({ path }) => !leavesOut(path));
    const repositories = found.filter(({ path }) => path.endsWith("/"));
    if (repositories.length === 0) return this.stage(["--add", "--replace"], found);

    // A nested repository's commit exists nowhere else, so its files go in. Git lists them once it tracks one there.
    const empty = await this.git.text(["hash-object", "--stdin"], this.options);
    const markers = repositories.map(({ bytes, path }) => ({
      path,
      bytes: Buffer.concat([bytes, Buffer.from(randomUUID())]),
    }));
    const entries = markers.map(({ bytes }) => Buffer.concat([Buffer.from(`100644 ${empty}\t`), bytes]));
    await this.git.bytes(["update-index", "-z", "--index-info"], { ...this.options, input: joinPaths(entries) });
    const before = new Set(repositories.map(({ path }) => path));
    await this.stageAdded((path) => before.has(path) || leavesOut(path));
    await this.update(["--force-remove"], markers);
  }

  private async others(): Promise<GitPath[]> {
    return splitPaths(await this.git.bytes(["ls-files", "-z", "--others", "--exclude-standard"], this.options));
  }

  /** No filter runs, so Harness does the work of Git LFS's itself. */
  private async stage(flags: string[], files: GitPath[]): Promise<void> {
    if (files.length === 0) return;
    const input = joinPaths(files.map(({ bytes }) => bytes));
    const attributes = await this.git.fields(["check-attr", "-z", "--stdin", "filter"], { ...this.options, input });
    const ordinary: GitPath[] = [];
    const entries: Buffer[] = [];
    for (const [position, file] of files.entries()) {
      const entry = attributes[position * 3 + 2] === "lfs" ? await this.pointerEntry(file) : null;
      if (entry) entries.push(entry);
      else ordinary.push(file);
    }
    await this.update(flags, ordinary);
    if (entries.length === 0) return;
    await this.git.bytes(["update-index", "-z", "--index-info"], { ...this.options, input: joinPaths(entries) });
  }

  /** Null for a link, which git never filters. */
  private async pointerEntry({ bytes, path }: GitPath): Promise<Buffer | null> {
    const file = Buffer.concat([Buffer.from(`${this.workDir}/`), bytes]);
    const stats = await lstat(file);
    if (!stats.isFile()) return null;
    const input = await this.history.largeFiles.pointerTo(path, await readFile(file), this.signal);
    const blob = await this.git.text(["hash-object", "-w", "--stdin"], { ...this.options, input });
    return Buffer.concat([Buffer.from(`${stats.mode & EXECUTABLE ? "100755" : "100644"} ${blob}\t`), bytes]);
  }

  private async update(flags: string[], files: GitPath[]): Promise<void> {
    if (files.length === 0) return;
    const input = joinPaths(files.map(({ bytes }) => bytes));
    await this.git.bytes(["update-index", ...flags, "-z", "--stdin"], { ...this.options, input });
  }
}
