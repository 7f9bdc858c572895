import { spawn } from "node:child_process";
import { chmod, readdir, readFile, readlink, rename, rm, stat, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { text } from "node:stream/consumers";
import type { Checkout } from "../checkout/checkout.js";
import { Seal } from "../checkout/spare-files.js";
import { HOME_VENV } from "../ecosystems/python-tools.js";
import { copy, discard, isRealFolder, stampOf } from "../folders.js";
import { isDependency, isManifest } from "../path-kinds.js";
import pLimit from "p-limit";

async function pathsPrinted(program: string, args: string[]): Promise<string[]> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "ignore"], env: { ...process.env, LC_ALL: "C" } });
  const exit = new Promise((resolve, reject) => child.on("error", reject).on("close", resolve));
  const [output] = await Promise.all([text(child.stdout), exit]);
  return output.split("\0").slice(0, -1);
}

/**
 * Rewrites absolute paths in a copied checkout. Without the sandbox a copy has a different path from its original, and
 * venv scripts, editable installs and pnpm's launchers would still run the original's source.
 */
class Relocation {
  private constructor(
    private readonly origin: string,
    private readonly files: string[],
    private readonly links: Map<string, string>,
  ) {}

  /** Finds the text files and links under `origin` that name it. */
  static async scan(origin: string): Promise<Relocation> {
    const files = await pathsPrinted("grep", ["-rlIF", "--null", "--exclude-dir=_cacache", "-e", origin, origin]);
    const links = new Map<string, string>();
    for (const link of await pathsPrinted("find", [origin, "-type", "l", "-print0"])) {
      const target = await readlink(link);
      if (target.startsWith(`${origin}/`)) links.set(relative(origin, link), relative(origin, target));
    }
    const relativeFiles = files.map((file) => relative(origin, file));
    return new Relocation(origin, relativeFiles, links);
  }

  async applyTo(copy: string): Promise<void> {
    const isThere = async (path: string) => (await isRealFolder(join(path, ".."))) && (await stampOf(path)) !== null;
    const asBytes = (path: string) => Buffer.from(path).toString("latin1");
    for (const file of this.files.map((path) => join(copy, path))) {
      if (!(await isThere(file))) continue;
      const content = await readFile(file, "latin1");
      if (!content.includes(asBytes(this.origin))) continue;
      const { mode } = await stat(file);
      await chmod(file, mode | 0o200);
      await writeFile(file, content.split(asBytes(this.origin)).join(asBytes(copy)), "latin1");
    }
    for (const [path, target] of this.links) {
      const link = join(copy, path);
      if (!(await isThere(link))) continue;
      await rm(link);
      await symlink(join(copy, target), link);
    }
  }
}

const COPIES_AT_ONCE = 4;
/** Below this many folders, copying them all again is as fast as finding the ones that changed. */
const LEAST_TO_SALVAGE = 100;

async function children(dir: string): Promise<string[]> {
  const names = await readdir(dir).catch(() => []);
  return names.map((name) => join(dir, name));
}

/** `pip install .`, unlike `pip install -e .`, copies the source into the venv. */
async function hasCopiedSource(venv: string): Promise<boolean> {
  for (const python of await children(join(venv, "lib"))) {
    const packages = await children(join(python, "site-packages"));
    for (const info of packages.filter((path) => path.endsWith(".dist-info"))) {
      const origin = await readFile(join(info, "direct_url.json"), "utf8").catch(() => "");
      if (origin.includes('"dir_info"') && !/"editable":\s*true/.test(origin)) return true;
    }
  }
  return false;
}

/** `go install` and `cargo install` put their programs in the home folder. */
async function hasInstalledPrograms(homeDir: string): Promise<boolean> {
  const programs = await Promise.all(["go/bin", ".cargo/bin"].map((folder) => children(join(homeDir, folder))));
  return programs.flat().length > 0;
}

/** A checkout in which setup has succeeded. Nothing runs in it again: other checkouts get copies of setup's output. */
export class Template {
  /** The parts of earlier checks' copies that nothing touched, laid out as in a checkout's folder. */
  private readonly spares: string[] = [];
  private isWorthSalvaging = true;

  private constructor(
    readonly checkout: Checkout,
    /** New files and folders. */
    readonly created: string[],
    private readonly modified: string[],
    /** Setup made something that may depend on the source, so the template cannot be reused for another tree. */
    readonly builtSource: boolean,
    private readonly relocation: Relocation | null,
  ) {}

  static async of(checkout: Checkout, confined: boolean): Promise<Template> {
    const created = await checkout.index.untracked();
    const modified = await checkout.index.modified();
    const venvs = created.filter((path) => /^\.?venv$/.test(basename(path)));
    const folders = [join(checkout.homeDir, HOME_VENV), ...venvs.map((venv) => join(checkout.workDir, venv))];
    const copies = await Promise.all(folders.map(hasCopiedSource));
    const builtSource =
      !created.every(isDependency) ||
      !modified.every(isManifest) ||
      copies.includes(true) ||
      (await hasInstalledPrograms(checkout.homeDir));
    const relocation = confined ? null : await Relocation.scan(checkout.dir);
    return new Template(checkout, created, modified, builtSource, relocation);
  }

  /** Leaves the target as if setup had run in it. An edit that an agent has already made stays. */
  async copyTo(target: Checkout, { isCheck = false } = {}): Promise<void> {
    const edited = this.modified.length > 0 ? await target.index.changed() : [];
    const modified = this.modified.filter((path) => !edited.includes(path));
    for (const path of modified) await rm(join(target.workDir, path), { force: true });
    const copied = await this.copyPaths([...this.created, ...modified], target);
    if (!isCheck || this.relocation || !this.isWorthSalvaging) return;
    const seal = await Seal.of(target.dir, ["home", ...copied.map((path) => join("work", path))]);
    this.isWorthSalvaging = seal !== null && seal.folders.size >= LEAST_TO_SALVAGE;
    if (seal && this.isWorthSalvaging)
      target.salvagers.unshift(async () => void this.spares.push(await seal.salvage()));
  }

  /** For a commit whose own setup failed: nothing of its files is replaced, and no build output comes along. */
  async copyDependenciesTo(target: Checkout): Promise<void> {
    await this.copyPaths(this.created.filter(isDependency), target);
  }

  async dispose(): Promise<void> {
    await this.checkout.dispose();
    for (const spare of this.spares.splice(0)) await discard(spare);
  }

  /** Returns the paths that it copied. */
  private async copyPaths(paths: string[], target: Checkout): Promise<string[]> {
    const copied: string[] = [];
    for (const path of paths) {
      const destination = join(target.workDir, path);
      // The commit's own file wins, and a link that it put in a folder's place could lead anywhere.
      if (!(await stampOf(destination)) && (await isRealFolder(dirname(destination)))) copied.push(path);
    }
    const spare = this.spares.pop();
    const inHome = await readdir(this.checkout.homeDir);
    const all = [...inHome.map((name) => join("home", name)), ...copied.map((path) => join("work", path))];
    await pLimit(COPIES_AT_ONCE).map(all, async (path) => {
      if (spare) await rename(join(spare, path), join(target.dir, path)).catch(() => {});
      await copy(join(this.checkout.dir, path), dirname(join(target.dir, path)));
    });
    await this.relocation?.applyTo(target.dir);
    const mayBeCommitted = (path: string) => isManifest(path) || this.modified.includes(path);
    target.leaveOut(copied.filter((path) => !mayBeCommitted(path)));
    await target.leaveOutUntilWritten(copied.filter(mayBeCommitted));
    return copied;
  }
}
