import { existsSync } from "node:fs";
import { mkdir, mkdtemp } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Config } from "../config/schema.js";
import { changesBetween } from "../git/commits.js";
import { writeDisposableGit } from "./disposable-git.js";
import { FileIndex } from "./file-index.js";
import { remove, stampOf } from "./folders.js";
import type { History } from "./history.js";
import { isJunk } from "./path-kinds.js";
import type { Jail, Sandbox } from "./sandbox/sandbox.js";
import { salvage, seal, type Seal, type Spare } from "./spare-files.js";
import { PREAMBLE, toolVariables } from "./tool-settings.js";
import type { CommandOptions, CommandResult } from "./workbench.js";

/** What all checkouts of one job share. */
export interface Site {
  root: string;
  history: History;
  sandbox: Sandbox;
  config: Config;
  signal: AbortSignal;
  /** What was left untouched in checkouts that are done with. */
  spares: Spare[];
}

type Access = "read" | "write" | "install";

const CONFINED_OBJECTS_DIR = "/git-objects";

/** With fewer files and folders, writing them all again takes no longer than finding those that need it. */
const LEAST_TO_SALVAGE = 1000;

/** Git would not write an unchanged file again for a change in its attributes, such as its line endings. */
async function takeSpare({ spares, history }: Site, commit: string): Promise<string | null> {
  const spare = spares.pop();
  if (!spare) return null;
  const changes = spare.commit === commit ? [] : await changesBetween(history.plainGit, spare.commit, commit);
  if (!changes.some(({ path }) => basename(path) === ".gitattributes")) return spare.dir;
  await remove(spare.dir);
  return null;
}

/** One commit's files in a folder of their own, beside a scratch home and a private index. */
export class Checkout {
  readonly workDir: string;
  readonly homeDir: string;
  readonly index: FileIndex;
  private readonly produced = new Set<string>();
  private readonly disposed = new AbortController();
  private readonly lifetime: AbortSignal;
  private readonly producedStamps = new Map<string, string | null>();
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
    this.index = new FileIndex(site.history, this.workDir, join(dir, "index"), site.signal);
  }

  static async create(site: Site, commit: string): Promise<Checkout> {
    const { shallow, size } = await site.history.add(commit);
    const dir = (await takeSpare(site, commit)) ?? (await mkdtemp(join(site.root, "tree-")));
    const checkout = new Checkout(site, dir, commit);
    await Promise.all([mkdir(checkout.workDir, { recursive: true }), mkdir(checkout.homeDir)]);
    await checkout.index.checkOut(commit);
    // Outside the sandbox, a command's process can outlive it.
    if (site.sandbox.confined && size >= LEAST_TO_SALVAGE) checkout.sealed = await seal(dir);
    const objectsDir = site.sandbox.confined ? CONFINED_OBJECTS_DIR : site.history.objectsDir;
    await writeDisposableGit(checkout.workDir, { commit, shallow, objectsDir, index: checkout.index.file });
    return checkout;
  }

  get commandDir(): string {
    return this.site.sandbox.paths(this.jail("read")).workDir;
  }

  async run(command: string, access: Access, options: CommandOptions): Promise<CommandResult> {
    const signal = AbortSignal.any([this.site.signal, ...(options.signal ? [options.signal] : [])]);
    const jail = { ...this.jail(access, options), sharedUntil: options.shared ? this.lifetime : undefined };
    this.unfinished++;
    const result = await this.site.sandbox.run(jail, `${PREAMBLE}; ${command}`, { ...options, signal });
    if (result.exitCode !== null) this.unfinished--;
    return result;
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

  async dispose(): Promise<void> {
    const { dir, commit, sealed } = this;
    const isStill = this.unfinished === 0 && !this.lifetime.aborted;
    this.disposed.abort();
    // A command may have left a folder that cannot be read or moved. Then the next checkout is written whole.
    const spare = sealed && isStill ? await salvage({ dir, commit }, sealed).catch(() => null) : null;
    if (spare) this.site.spares.push(spare);
    await remove(dir);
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
    return isJunk(path);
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
      mounts: sandbox.confined ? [{ source: history.objectsDir, target: CONFINED_OBJECTS_DIR }, ...mounts] : [],
    };
  }
}
