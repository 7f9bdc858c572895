import { randomUUID } from "node:crypto";
import { copyFile, lstat, mkdtemp, readFile, readlink, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Git, GitOptions } from "../../git/git.js";
import { isRealFolder } from "../folders.js";
import type { SourceRepository } from "./repository.js";

/**
 * A smudge filter for Git LFS files that needs no git-lfs, no network and no write to the repository. It uses only hex
 * digits from the pointer. When the content is missing it fails, and git keeps the pointer.
 */
export function lfsSmudge(contentsDir: string): string {
  const dir = `'${contentsDir.replaceAll("'", "'\\''").replaceAll("%", "%%")}'`;
  return `read -r version; read -r oid; exec cat ${dir}/"\${oid##*[!0-9a-f]}"`;
}

/** A path as git gave it, which need not be UTF-8, beside its readable form. */
interface GitPath {
  bytes: Buffer;
  path: string;
}

/** How a tracked file differs from the commit. */
interface Difference extends GitPath {
  status: string;
  oldMode: string;
  mode: string;
  /** Set when nothing but the mode differs. */
  blob?: string;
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

const inFolder = (dir: string, { bytes }: GitPath) => Buffer.concat([Buffer.from(`${dir}/`), bytes]);

async function haveSameContent(one: Buffer, other: Buffer): Promise<boolean> {
  const [first, second] = await Promise.all([lstat(one).catch(() => null), lstat(other).catch(() => null)]);
  if (!first || first.size !== second?.size) return false;
  if (first.isFile() && second.isFile()) return (await readFile(one)).equals(await readFile(other));
  return first.isSymbolicLink() && second.isSymbolicLink() && (await readlink(one)) === (await readlink(other));
}

/** Keeps the index's modification time, by which git knows which files may have changed within the same clock tick. */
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
  /** The indexes of the submodules in the folder, at any depth, by path. Nothing of theirs is committed. */
  readonly submodules = new Map<string, FileIndex>();
  private readonly git: Git;
  private readonly options: GitOptions;

  constructor(
    private readonly repository: SourceRepository,
    /** Holds the contents of Git LFS files. */
    private readonly contentsDir: string,
    readonly workDir: string,
    readonly file: string,
    private readonly signal: AbortSignal,
  ) {
    this.git = repository.plainGit;
    this.options = { cwd: workDir, env: { GIT_WORK_TREE: workDir, GIT_INDEX_FILE: file }, signal };
  }

  /** The `missing` files are not written, and stay as the commit has them. */
  async checkOut(commit: string, missing: string[] = []): Promise<void> {
    if (missing.length > 0) {
      await this.git.bytes(["read-tree", "--reset", commit], this.options);
      await this.git.bytes(["update-index", "--skip-worktree", "--", ...missing], this.options);
      await this.git.bytes(["checkout-index", "--all", "--force", "--index"], this.options);
      return;
    }
    await this.git.bytes(["read-tree", "--reset", "-u", commit], { ...this.options, settings: ["checkout.workers=0"] });
  }

  /** The regular files under `filter=lfs`, less those whose names are not UTF-8. */
  async lfsFiles(): Promise<{ path: string; blob: string }[]> {
    const lines = await this.git.fields(["ls-files", "-z", "--stage", "--", ":(attr:filter=lfs)"], this.options);
    return lines.flatMap((line) => {
      const [, blob, path] = /^100\d+ (\w+) \d\t([^\uFFFD]+)$/.exec(line) ?? [];
      return blob && path ? [{ path, blob }] : [];
    });
  }

  /** Replaces Git LFS pointers with their contents. Git writes the files, so the index records them as unchanged. */
  async fill(paths: string[]): Promise<void> {
    await Promise.all(paths.map((path) => rm(join(this.workDir, path))));
    const names = paths.map((path) => Buffer.from(path));
    await this.write(["--index"], names, this.workDir);
  }

  /** The paths that neither the commit nor its submodules hold, ignored or not. A new folder is listed as one path. */
  async untracked(): Promise<string[]> {
    const paths = await this.git.fields(["ls-files", "-z", "--others", "--directory"], this.options);
    return [
      ...paths.map((path) => path.replace(/\/$/, "")),
      ...(await this.inSubmodules((index) => index.untracked())),
    ];
  }

  /** The files of the commit and its submodules that now hold something else. */
  async modified(): Promise<string[]> {
    const files = (await this.differences()).filter(
      ({ status, oldMode }) => status !== "D" && oldMode !== SUBMODULE_MODE,
    );
    return [...files.map(({ path }) => path), ...(await this.inSubmodules((index) => index.modified()))];
  }

  /** The commit's files that now hold something else, or are gone. */
  async changed(): Promise<string[]> {
    return (await this.differences()).map(({ path }) => path);
  }

  /** Calls `list` on each submodule's index, and makes the paths relative to this folder. */
  async inSubmodules(list: (index: FileIndex) => Promise<string[]>): Promise<string[]> {
    const paths: string[][] = [];
    for (const [folder, index] of this.submodules) {
      // A link in the submodule's place could lead anywhere.
      if (await isRealFolder(index.workDir)) paths.push((await list(index)).map((path) => `${folder}/${path}`));
    }
    return paths.flat();
  }

  /** The new files that git would add. */
  async added(): Promise<string[]> {
    return (await this.untrackedUnignored()).map(({ path }) => path);
  }

  /** The folder as a tree. Paths that are left out stay as the commit has them. */
  async writeTree(leavesOut: { tracked: LeavesOut; added: LeavesOut }): Promise<string> {
    // A job that is stopping still saves its half-done work, but cannot wait long for that.
    const signal = this.signal.aborted ? AbortSignal.timeout(LAST_SNAPSHOT_MS) : this.signal;
    const file = `${this.file}-${randomUUID()}`;
    const draft = new FileIndex(this.repository, this.contentsDir, this.workDir, file, signal);
    await copyIndex(this.file, file);
    try {
      await draft.stageTracked(leavesOut.tracked);
      await draft.stageAdded(leavesOut.added);
      return await this.git.text(["write-tree", "--missing-ok"], draft.options);
    } finally {
      await rm(draft.file, { force: true });
    }
  }

  /**
   * Git would judge a file by converting it back, which under some attributes (`text` on committed CRLF, `ident`, an
   * encoding, a filter) never gives the commit's blob. So a file is unchanged if it holds what a checkout writes.
   */
  private async differences(): Promise<Difference[]> {
    const fields = splitPaths(await this.git.bytes(["diff-files", "-z", "--ignore-submodules=dirty"], this.options));
    const candidates = fields
      .flatMap((file, position) => {
        const [oldMode = "", mode = "", blob, , status = ""] = fields[position - 1]?.path.slice(1).split(" ") ?? [];
        return position % 2 === 0 ? [] : [{ ...file, oldMode, mode, blob, status }];
      })
      .filter(({ mode, status }) => mode !== SUBMODULE_MODE || status !== "M");
    const rewritten = candidates.filter(({ status }) => status === "M");
    const same = await this.identicalToCheckout(rewritten);
    return candidates.flatMap((file) => {
      if (!same.has(file)) return [{ ...file, blob: undefined }];
      return file.mode === file.oldMode ? [] : [file];
    });
  }

  private async identicalToCheckout(files: GitPath[]): Promise<Set<GitPath>> {
    const same = new Set<GitPath>();
    if (files.length === 0) return same;
    // In an empty folder git reads the attributes from the index, not from a `.gitattributes` that the work edited.
    const fresh = await mkdtemp(`${this.file}-`);
    try {
      const names = files.map(({ bytes }) => bytes);
      await this.write([], names, fresh);
      for (const file of files)
        if (await haveSameContent(inFolder(fresh, file), inFolder(this.workDir, file))) same.add(file);
      return same;
    } finally {
      await rm(fresh, { recursive: true, force: true });
    }
  }

  private async write(flags: string[], paths: Buffer[], dir: string): Promise<void> {
    await this.git.bytes(["checkout-index", ...flags, "-z", "--stdin"], {
      ...this.options,
      cwd: dir,
      env: { ...this.options.env, GIT_WORK_TREE: dir },
      settings: [`filter.lfs.smudge=${lfsSmudge(this.contentsDir)}`],
      input: joinPaths(paths),
    });
  }

  private async stageTracked(leavesOut: LeavesOut): Promise<void> {
    const gone: GitPath[] = [];
    const changed: GitPath[] = [];
    const newModes: Buffer[] = [];
    for (const file of (await this.differences()).filter(({ path }) => !leavesOut(path))) {
      if (file.blob) newModes.push(Buffer.concat([Buffer.from(`${file.mode} ${file.blob}\t`), file.bytes]));
      else (file.status === "D" || file.mode === SUBMODULE_MODE ? gone : changed).push(file);
    }
    await this.update(["--force-remove"], gone);
    await this.addEntries(newModes);
    await this.stage([], changed);
  }

  private async stageAdded(leavesOut: LeavesOut): Promise<void> {
    const found = (await this.untrackedUnignored()).filter(({ path }) => !leavesOut(path));
    const repositories = found.filter(({ path }) => path.endsWith("/"));
    if (repositories.length === 0) return this.stage(["--add", "--replace"], found);

    // A nested repository's commit exists nowhere else, so its files are added instead. Git lists them only once the
    // index has an entry in that folder, so a temporary marker entry is added first.
    const empty = await this.git.text(["hash-object", "--stdin"], this.options);
    const markers = repositories.map(({ bytes, path }) => ({
      path,
      bytes: Buffer.concat([bytes, Buffer.from(randomUUID())]),
    }));
    const entries = markers.map(({ bytes }) => Buffer.concat([Buffer.from(`100644 ${empty}\t`), bytes]));
    await this.addEntries(entries);
    const before = new Set(repositories.map(({ path }) => path));
    await this.stageAdded((path) => before.has(path) || leavesOut(path));
    await this.update(["--force-remove"], markers);
  }

  private async untrackedUnignored(): Promise<GitPath[]> {
    return splitPaths(await this.git.bytes(["ls-files", "-z", "--others", "--exclude-standard"], this.options));
  }

  /** The repository's own filters never run here, so Harness makes the Git LFS pointers itself. */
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
    await this.addEntries(entries);
  }

  private async addEntries(entries: Buffer[]): Promise<void> {
    if (entries.length === 0) return;
    await this.git.bytes(["update-index", "-z", "--index-info"], { ...this.options, input: joinPaths(entries) });
  }

  /** Null for a link, which git never filters. */
  private async pointerEntry({ bytes, path }: GitPath): Promise<Buffer | null> {
    const file = inFolder(this.workDir, { bytes, path });
    const stats = await lstat(file);
    if (!stats.isFile()) return null;
    const input = await this.repository.largeFiles.pointerTo(path, await readFile(file), this.signal);
    const blob = await this.git.text(["hash-object", "-w", "--stdin"], { ...this.options, input });
    return Buffer.concat([Buffer.from(`${stats.mode & EXECUTABLE ? "100755" : "100644"} ${blob}\t`), bytes]);
  }

  private async update(flags: string[], files: GitPath[]): Promise<void> {
    if (files.length === 0) return;
    const input = joinPaths(files.map(({ bytes }) => bytes));
    await this.git.bytes(["update-index", ...flags, "-z", "--stdin"], { ...this.options, input });
  }
}
