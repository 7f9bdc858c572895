import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { someOf } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import { WHEELS } from "../ecosystems/python-tools.js";
import { BUILD_CACHE } from "../ecosystems/ecosystem.js";
import { isRealFolder, remove, stampOf } from "../folders.js";
import { isNeverCommitted } from "../path-kinds.js";
import type { CommandOptions, CommandResult, Sandbox, SandboxSpec } from "../sandbox/sandbox.js";
import { isSubmodule, writeAncestry, writeDisposableGit } from "./disposable-git.js";
import { FileIndex } from "./file-index.js";
import type { GitHistory, HistoryOptions } from "./history.js";
import type { CheckoutPart } from "./lfs-contents.js";
import type { SourceRepository } from "./repository.js";
import { Seal } from "./spare-files.js";

/** A folder that holds `work` and `index`, and the commit that the index describes. */
interface Spare {
  dir: string;
  commit: string;
  /** It was read-only, so no file is missing. */
  isWhole: boolean;
}

/** What all checkouts of one job share. */
export interface CheckoutContext extends HistoryOptions {
  root: string;
  history: GitHistory;
  sandbox: Sandbox;
  /** Untouched files of disposed checkouts, which the next checkout reuses. */
  spares: Spare[];
  /** Moves a folder away at once and deletes it in the background, since deleting can take longer than a check. */
  discard(dir: string): Promise<void>;
}

type Access = "read" | "write" | "install";

const CONFINED_STORE_DIR = "/git-store";

const READS_HISTORY = /\bgit\b.*\s(log|blame|annotate|describe|rev-list|shortlog|tag|bisect)\b/;
const SHALLOW_NOTE =
  "[Harness: this is a shallow checkout. Older commits and their tags are missing, so the oldest commit " +
  "shown only seems to have written what came before it.]";

/** Below this many files and folders, writing them all again is as fast as finding the ones that changed. */
const LEAST_TO_SALVAGE = 1000;

/** Runs before every command. A workflow's steps expect the variables that name the runner's folders and files. */
const PREAMBLE = [
  'export PATH="$PWD/.venv/bin:$PWD/venv/bin:$HOME/.local/bin:$PATH" GITHUB_WORKSPACE="$PWD" RUNNER_TEMP=/tmp',
  "export GITHUB_{ENV,PATH,OUTPUT,STEP_SUMMARY}=/dev/null",
  `[ ! -d "${WHEELS}" ] || export PIP_FIND_LINKS="${WHEELS} $PIP_FIND_LINKS"`,
].join("; ");

function toolVariables({ sandbox, setup, ci }: Config, hasNoNetwork: boolean): Record<string, string> {
  const isOffline = hasNoNetwork && sandbox.ports.length === 0;
  const variables: Record<string, string> = {};
  for (const { env, offlineEnv } of ECOSYSTEMS) Object.assign(variables, env, isOffline ? offlineEnv : {});
  // Without the secrets, a private registry would refuse any new request.
  if (setup.secrets.length > 0) variables.npm_config_prefer_offline = "true";
  // pnpm and Yarn reject settings that name an unset variable.
  for (const name of setup.secrets) variables[name] = "";
  return { ...variables, ...ci.env };
}

/** A spare is unusable once a `.gitattributes` differs: git would not rewrite a file just for its new line endings. */
async function takeSpare({ spares, history }: CheckoutContext, commit: string): Promise<Spare | null> {
  const spare = spares.pop();
  if (!spare) return null;
  const changes =
    spare.commit === commit ? [] : await changesBetween(history.repository.plainGit, spare.commit, commit);
  if (!changes.some(({ path }) => basename(path) === ".gitattributes")) return spare;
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
  /** The folder of the base's build cache, which commands may only read. */
  buildCache: string | null = null;
  private readonly excluded = new Set<string>();
  private readonly disposed = new AbortController();
  private readonly lifetime: AbortSignal;
  private readonly excludedUntilWritten = new Map<string, string | null>();
  private isShallow: Promise<boolean> | undefined;
  /** Run in order when the checkout is disposed of, unless a command may still be writing. */
  readonly salvagers: (() => Promise<void>)[] = [];
  /** How many commands are running or were killed. Their processes may still write. */
  private unfinished = 0;

  private constructor(
    private readonly context: CheckoutContext,
    readonly dir: string,
    readonly commit: string,
  ) {
    this.workDir = join(dir, "work");
    this.homeDir = join(dir, "home");
    this.lifetime = AbortSignal.any([context.signal, this.disposed.signal]);
    this.index = this.indexOf(context.history.repository, "", "index");
  }

  /** With `access` "read", the caller must let nothing write in the folder. */
  static async create(context: CheckoutContext, commit: string, access: Access = "write"): Promise<Checkout> {
    const { size } = await context.history.add(commit);
    const spare = await takeSpare(context, commit);
    const checkout = new Checkout(context, spare?.dir ?? (await mkdtemp(join(context.root, "tree-"))), commit);
    await Promise.all([mkdir(checkout.workDir, { recursive: true }), mkdir(checkout.homeDir)]);
    const missing = await context.history.missingFiles(commit);
    if (!spare?.isWhole || spare.commit !== commit) await checkout.index.checkOut(commit, missing);
    if (missing.length > 0)
      checkout.notes.push(`This clone lacks these files, so they are not here: ${someOf(missing)}`);
    // Outside the sandbox, a command's process can outlive it.
    if (context.sandbox.confined && size >= LEAST_TO_SALVAGE && missing.length === 0)
      await checkout.planSalvage(access);
    await checkout.addSubmodulesAndLfs();
    return checkout;
  }

  get commandDir(): string {
    return this.context.sandbox.paths(this.spec("read")).workDir;
  }

  async run(command: string, access: Access, options: CommandOptions): Promise<CommandResult> {
    const signal = AbortSignal.any([this.context.signal, ...(options.signal ? [options.signal] : [])]);
    const spec = { ...this.spec(access, options), sharedUntil: options.shared ? this.lifetime : undefined };
    const isShallow = await (this.isShallow ??= this.addAncestry());
    this.unfinished++;
    const shims = this.buildCache ? `PATH=${BUILD_CACHE}/bin:$PATH; ` : "";
    const result = await this.context.sandbox.run(spec, `${PREAMBLE}; ${shims}${command}`, { ...options, signal });
    if (result.exitCode !== null) this.unfinished--;
    return isShallow && READS_HISTORY.test(command)
      ? { ...result, output: `${result.output}\n${SHALLOW_NOTE}` }
      : result;
  }

  /** Keeps new files and folders out of snapshots. */
  leaveOut(paths: string[]): void {
    for (const path of paths) this.excluded.add(path);
  }

  /** Keeps files out of snapshots until something writes to them again. */
  async leaveOutUntilWritten(paths: string[]): Promise<void> {
    for (const path of paths) this.excludedUntilWritten.set(path, await stampOf(join(this.workDir, path)));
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

  /** Changes inside submodules, which no snapshot holds. A submodule that was moved or copied counts as `changed`. */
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
    const isIdle = this.unfinished === 0 && !this.lifetime.aborted;
    this.disposed.abort();
    // A command may have left a folder that cannot be read or moved. Then the next checkout is written whole.
    for (const salvage of isIdle ? this.salvagers : []) await salvage().catch(() => {});
    await this.context.discard(this.dir);
  }

  private async planSalvage(access: Access): Promise<void> {
    const { dir, commit, context } = this;
    const isWhole = access === "read" && (await context.history.submodules.at(commit)).length === 0;
    const seal = isWhole ? null : await Seal.of(dir, ["work"]);
    if (!isWhole && !seal) return;
    this.salvagers.push(async () => {
      const spare = (await seal?.salvage()) ?? (await mkdtemp(join(context.root, "tree-")));
      if (isWhole) await rename(join(this.workDir, ".git"), join(dir, "git"));
      for (const name of isWhole ? ["work", "index"] : ["index"]) await rename(join(dir, name), join(spare, name));
      context.spares.push({ dir: spare, commit, isWhole });
    });
  }

  /** Adds what `read-tree` leaves out: submodules, the contents of Git LFS files, and each repository's `.git`. */
  private async addSubmodulesAndLfs(): Promise<void> {
    const { history } = this.context;
    const top = { prefix: "", repository: history.repository, commit: this.commit, index: this.index };
    const { parts, notes: missing } = await this.checkOutSubmodules();
    const { filled, notes: pointers } = await history.lfsContents.fill([top, ...parts]);
    for (const part of [top, ...parts]) {
      await writeDisposableGit(part, {
        storeDir: this.asCommandsSee(part.repository.storeDir),
        contentsDir: this.asCommandsSee(history.lfsContents.dir),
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
    const { history } = this.context;
    const parts: CheckoutPart[] = [];
    const notes: string[] = [];
    for (const [position, submodule] of (await history.submodules.at(this.commit)).entries()) {
      const { path } = submodule;
      // A missing submodule gets an empty index, so that any file written in its folder is listed as new.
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
    const { history, signal } = this.context;
    const workDir = join(this.workDir, folder);
    return new FileIndex(repository, history.lfsContents.dir, workDir, join(this.dir, name), signal);
  }

  /** Runs before the first command, so no command can have replaced `.git`. Returns whether the history is shallow. */
  private async addAncestry(): Promise<boolean> {
    const ancestry = await this.context.history.ancestry();
    await writeAncestry(this.workDir, ancestry);
    return ancestry.shallow.length > 0;
  }

  private asCommandsSee(pathInStore: string): string {
    const { sandbox, history } = this.context;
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
    for (const [path, stamp] of this.excludedUntilWritten) {
      if ((await stampOf(join(this.workDir, path))) === stamp) paths.add(path);
    }
    return paths;
  }

  isByproduct(path: string): boolean {
    let prefix = "";
    for (const name of path.split("/")) {
      if (this.excluded.has(prefix + name)) return true;
      if (name === "target" && existsSync(join(this.workDir, prefix, "Cargo.toml"))) return true;
      prefix += `${name}/`;
    }
    return isNeverCommitted(path) || this.holdsSubmodule(path);
  }

  private spec(access: Access, { env, mounts = [], ports = [] }: Partial<CommandOptions> = {}): SandboxSpec {
    const { sandbox, config, history } = this.context;
    const network = access === "install" || config.sandbox.network;
    const store = { source: history.repository.storeDir, target: CONFINED_STORE_DIR };
    const builds = this.buildCache ? [{ source: this.buildCache, target: BUILD_CACHE }] : [];
    return {
      workDir: this.workDir,
      homeDir: this.homeDir,
      readOnly: access === "read",
      network,
      ports: [...config.sandbox.ports, ...ports],
      env: { ...toolVariables(config, sandbox.confined && !network), ...env },
      mounts: sandbox.confined ? [store, ...builds, ...mounts] : [],
    };
  }
}
