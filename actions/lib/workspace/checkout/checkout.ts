import { existsSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { someOf } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import { isRealFolder, remove, stampOf } from "../folders.js";
import { isJunk } from "../path-kinds.js";
import type { CommandOptions, CommandResult, Jail, Sandbox } from "../sandbox/sandbox.js";
import { isSubmodule, writeDisposableGit, writePast } from "./disposable-git.js";
import { FileIndex } from "./file-index.js";
import type { GitHistory } from "./history.js";
import type { CheckoutPart } from "./large-contents.js";
import type { SourceRepository } from "./repository.js";
import { salvage, seal, type Seal, type Spare } from "./spare-files.js";
import { PREAMBLE, toolVariables } from "./tool-settings.js";

/** What all checkouts of one job share. */
export interface Site {
  root: string;
  history: GitHistory;
  sandbox: Sandbox;
  config: Config;
  signal: AbortSignal;
  /** What was left untouched in checkouts that are done with. */
  spares: Spare[];
  /** Takes a folder away at once. Deleting its files, which can take longer than the check did, goes on meanwhile. */
  discard(dir: string): Promise<void>;
}

type Access = "read" | "write" | "install";

const CONFINED_STORE_DIR = "/git-store";

const READS_HISTORY = /\bgit\b.*\s(log|blame|annotate|describe|rev-list|shortlog|tag|bisect)\b/;
const CUT_HISTORY =
  "[Harness: this is a shallow checkout. Older commits and their tags are missing, so the oldest commit " +
  "shown only seems to have written what came before it.]";

/** With fewer files and folders, writing them all again takes no longer than finding those that need it. */
const LEAST_TO_SALVAGE = 1000;

/** Git would not write an unchanged file again for a change in its attributes, such as its line endings. */
async function takeSpare({ spares, history }: Site, commit: string): Promise<string | null> {
  const spare = spares.pop();
  if (!spare) return null;
  const changes =
    spare.commit === commit ? [] : await changesBetween(history.repository.plainGit, spare.commit, commit);
  if (!changes.some(({ path }) => basename(path) === ".gitattributes")) return spare.dir;
  await remove(spare.dir);
  return null;
}

/** One commit's files in a folder of their own, beside a scratch home and a private index. */
export class Checkout {
  readonly workDir: string;
  readonly homeDir: string;
  readonly index: FileIndex;
  /** How the folder differs from a full clone, for an agent to know. */
  readonly notes: string[] = [];
  private readonly produced = new Set<string>();
  private readonly disposed = new AbortController();
  private readonly lifetime: AbortSignal;
  private readonly producedStamps = new Map<string, string | null>();
  private hasCutHistory: Promise<boolean> | undefined;
  private sealed: Seal | null = null;
  /** Commands that are running or were killed. Their processes may still write. */
  private unfinished = 0;

  private constructor(
    private readonly site: Site,
    readonly dir: string,
    readonly commit: string,
  ) {
    this.workDir = join(dir, "work");
    this.homeDir = join(dir, "home");
    this.lifetime = AbortSignal.any([site.signal, this.disposed.signal]);
    this.index = this.indexOf(site.history.repository, "", "index");
  }

  static async create(site: Site, commit: string): Promise<Checkout> {
    const { size } = await site.history.add(commit);
    const dir = (await takeSpare(site, commit)) ?? (await mkdtemp(join(site.root, "tree-")));
    const checkout = new Checkout(site, dir, commit);
    await Promise.all([mkdir(checkout.workDir, { recursive: true }), mkdir(checkout.homeDir)]);
    const missing = await site.history.missingFiles(commit);
    await checkout.index.checkOut(commit, missing);
    if (missing.length > 0)
      checkout.notes.push(`This clone lacks these files, so they are not here: ${someOf(missing)}`);
    // Outside the sandbox, a command's process can outlive it.
    if (site.sandbox.confined && size >= LEAST_TO_SALVAGE && missing.length === 0) checkout.sealed = await seal(dir);
    await checkout.complete();
    return checkout;
  }

  get commandDir(): string {
    return this.site.sandbox.paths(this.jail("read")).workDir;
  }

  async run(command: string, access: Access, options: CommandOptions): Promise<CommandResult> {
    const signal = AbortSignal.any([this.site.signal, ...(options.signal ? [options.signal] : [])]);
    const jail = { ...this.jail(access, options), sharedUntil: options.shared ? this.lifetime : undefined };
    const isCut = await (this.hasCutHistory ??= this.addPast());
    this.unfinished++;
    const result = await this.site.sandbox.run(jail, `${PREAMBLE}; ${command}`, { ...options, signal });
    if (result.exitCode !== null) this.unfinished--;
    return isCut && READS_HISTORY.test(command) ? { ...result, output: `${result.output}\n${CUT_HISTORY}` } : result;
  }

  /** Keeps new files and folders out of snapshots. */
  leaveOut(paths: string[]): void {
    for (const path of paths) this.produced.add(path);
  }

  /** Keeps files out of snapshots until something writes to them again. */
  async leaveOutUntilWritten(paths: string[]): Promise<void> {
    for (const path of paths) this.producedStamps.set(path, await stampOf(join(this.workDir, path)));
  }

  async snapshot(): Promise<string> {
    const unwritten = await this.unwritten();
    return this.index.writeTree({
      tracked: (path) => unwritten.has(path),
      added: (path) => unwritten.has(path) || this.isByproduct(path),
    });
  }

  /** The new files that a snapshot would hold. */
  async newFiles(): Promise<string[]> {
    const unwritten = await this.unwritten();
    return (await this.index.added()).filter((path) => !unwritten.has(path) && !this.isByproduct(path));
  }

  /** The commit's files that a snapshot would change. */
  async changedFiles(): Promise<string[]> {
    const unwritten = await this.unwritten();
    return (await this.index.modified()).filter((path) => !unwritten.has(path));
  }

  /** What was done inside submodules, which no snapshot holds. A submodule that was moved or copied is `changed`. */
  async submoduleEdits(): Promise<{ changed: string[]; added: string[] }> {
    if (this.index.submodules.size === 0) return { changed: [], added: [] };
    const unwritten = await this.unwritten();
    const isWork = (path: string) => !unwritten.has(path) && !this.isByproduct(path);
    const moved = (await this.index.added()).filter((path) => this.holdsSubmodule(path));
    return {
      changed: [...moved, ...(await this.index.inSubmodules((index) => index.changed())).filter(isWork)],
      added: (await this.index.inSubmodules((index) => index.added())).filter(isWork),
    };
  }

  async dispose(): Promise<void> {
    const { dir, commit, sealed } = this;
    const isStill = this.unfinished === 0 && !this.lifetime.aborted;
    this.disposed.abort();
    // A command may have left a folder that cannot be read or moved. Then the next checkout is written whole.
    const spare = sealed && isStill ? await salvage({ dir, commit }, sealed).catch(() => null) : null;
    if (spare) this.site.spares.push(spare);
    await this.site.discard(dir);
  }

  /** Adds what `read-tree` leaves out: submodules, the contents of Git LFS files, and each repository's `.git`. */
  private async complete(): Promise<void> {
    const { history } = this.site;
    const top = { prefix: "", repository: history.repository, commit: this.commit, index: this.index };
    const { parts, notes: missing } = await this.checkOutSubmodules();
    const { filled, notes: pointers } = await history.largeContents.fill([top, ...parts]);
    for (const part of [top, ...parts]) {
      await writeDisposableGit(part, {
        storeDir: this.asCommandsSee(part.repository.storeDir),
        contentsDir: this.asCommandsSee(history.largeContents.dir),
        largeFiles: filled.get(part) ?? [],
      });
    }
    this.notes.push(...missing, ...pointers);
    for (const note of this.notes) history.warn(note);
    if (parts.length === 0) return;
    const paths = someOf(parts.map(({ prefix }) => prefix));
    this.notes.push(`These are submodules, without their history. No change inside one can be committed: ${paths}`);
  }

  private async checkOutSubmodules(): Promise<{ parts: CheckoutPart[]; notes: string[] }> {
    const { history } = this.site;
    const parts: CheckoutPart[] = [];
    const notes: string[] = [];
    for (const [position, submodule] of (await history.submodules.at(this.commit)).entries()) {
      const { path } = submodule;
      // One that is missing gets an empty index, which shows what is written in its folder.
      const repository = "problem" in submodule ? history.repository : submodule.repository;
      const index = this.indexOf(repository, path, `index-${position}`);
      if (!(await isRealFolder(index.workDir))) continue;
      this.index.submodules.set(path, index);
      if ("problem" in submodule) {
        notes.push(`The submodule ${path} is not checked out: ${submodule.problem}.`);
        continue;
      }
      await index.checkOut(submodule.commit);
      parts.push({ prefix: `${path}/`, repository, commit: submodule.commit, index });
    }
    return { parts, notes };
  }

  private indexOf(repository: SourceRepository, folder: string, name: string): FileIndex {
    const { history, signal } = this.site;
    return new FileIndex(
      repository,
      history.largeContents.dir,
      join(this.workDir, folder),
      join(this.dir, name),
      signal,
    );
  }

  /** Before the first command, so nothing can have replaced the `.git`. Gives whether the history is cut. */
  private async addPast(): Promise<boolean> {
    const past = await this.site.history.past();
    await writePast(this.workDir, past);
    return past.shallow.length > 0;
  }

  private asCommandsSee(pathInStore: string): string {
    const { sandbox, history } = this.site;
    return sandbox.confined
      ? join(CONFINED_STORE_DIR, relative(history.repository.storeDir, pathInStore))
      : pathInStore;
  }

  /** Git lists a repository that it does not track as one path, with a slash. */
  private holdsSubmodule(path: string): boolean {
    return path.endsWith("/") && isSubmodule(join(this.workDir, path));
  }

  private async unwritten(): Promise<Set<string>> {
    const paths = new Set<string>();
    for (const [path, stamp] of this.producedStamps) {
      if ((await stampOf(join(this.workDir, path))) === stamp) paths.add(path);
    }
    return paths;
  }

  isByproduct(path: string): boolean {
    let prefix = "";
    for (const name of path.split("/")) {
      if (this.produced.has(prefix + name)) return true;
      if (name === "target" && existsSync(join(this.workDir, prefix, "Cargo.toml"))) return true;
      prefix += `${name}/`;
    }
    return isJunk(path) || this.holdsSubmodule(path);
  }

  private jail(access: Access, { env, mounts = [], ports = [] }: Partial<CommandOptions> = {}): Jail {
    const { sandbox, config, history } = this.site;
    const network = access === "install" || config.sandbox.network;
    return {
      workDir: this.workDir,
      homeDir: this.homeDir,
      readOnly: access === "read",
      network,
      ports: [...config.sandbox.ports, ...ports],
      env: { ...toolVariables(config, sandbox.confined && !network), ...env },
      mounts: sandbox.confined ? [{ source: history.repository.storeDir, target: CONFINED_STORE_DIR }, ...mounts] : [],
    };
  }
}
