import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../base/failure.js";
import { whileWaiting } from "../../base/waits.js";
import type { Checkout, CheckoutContext } from "../checkout/checkout.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import { HOME_VENV } from "../ecosystems/python-tools.js";
import { copy, copyExisting, remove } from "../folders.js";
import type { Recipe } from "./recipe.js";
import type { Template } from "./template.js";

/** Folders kept between jobs, by key. */
export interface DependencyCache {
  has(key: string): Promise<boolean>;
  /** Fills an empty folder; false when there is no such entry. */
  restore(key: string, dir: string): Promise<boolean>;
  /** False when this job may not write. */
  save(key: string, dir: string): Promise<boolean>;
}

const DOWNLOAD_FOLDERS = ECOSYSTEMS.flatMap(({ downloads }) => downloads);

const TOOLCHAIN_VERSIONS =
  "{ node --version; python3 --version; go env GOVERSION; rustc --version; bun --version; java --version; } 2>/dev/null";
const TOOLCHAIN_TIMEOUT_MS = 30_000;

/** Copies the download caches, so that setup in another checkout fetches only what is new. */
export function copyDownloads(fromHome: string, toHome: string): Promise<void> {
  return copyExisting(DOWNLOAD_FOLDERS, fromHome, toHome);
}

/** The base's entry in the cache. The cache only saves time, so its errors are warnings. */
export class CacheEntry {
  private constructor(
    private readonly cache: DependencyCache,
    private readonly key: string,
    private readonly context: CheckoutContext,
  ) {}

  static async of(cache: DependencyCache, recipe: Recipe, base: Checkout, context: CheckoutContext) {
    const { output } = await base.run(TOOLCHAIN_VERSIONS, "read", { timeoutMs: TOOLCHAIN_TIMEOUT_MS });
    const inputs = JSON.stringify([recipe.key, output, context.sandbox.confined]);
    const digest = createHash("sha256").update(inputs).digest("hex");
    return new CacheEntry(cache, `harness-setup-${process.platform}-${process.arch}-${digest}`, context);
  }

  exists(): Promise<boolean> {
    return this.attempt("read", () => this.cache.has(this.key));
  }

  restoreTo(checkout: Checkout): Promise<boolean> {
    return this.attempt("restored", async (dir) => {
      if (!(await this.cache.restore(this.key, dir))) return false;
      const parts = await readdir(dir);
      if (parts.includes("home")) await copy(`${dir}/home/.`, checkout.homeDir);
      if (parts.includes("work")) await copy(`${dir}/work/.`, checkout.workDir);
      return true;
    });
  }

  save({ checkout, created }: Template): Promise<boolean> {
    // A venv works only at the path where it was made, which is the same in each job only when confined.
    const names = this.context.sandbox.confined
      ? ["node_modules", "vendor", ".venv", "venv"]
      : ["node_modules", "vendor"];
    const folders = created.filter((path) => names.includes(basename(path)));
    return this.attempt("saved", async (dir) => {
      await mkdir(join(dir, "home"));
      await copyDownloads(checkout.homeDir, join(dir, "home"));
      if (this.context.sandbox.confined) await copyExisting([HOME_VENV], checkout.homeDir, join(dir, "home"));
      await copyExisting(folders, checkout.workDir, join(dir, "work"));
      return this.cache.save(this.key, dir);
    });
  }

  private async attempt(verb: string, action: (dir: string) => Promise<boolean>): Promise<boolean> {
    const dir = await mkdtemp(join(this.context.root, "cache-"));
    try {
      return await whileWaiting(`the dependency cache is being ${verb}`, action(dir));
    } catch (error) {
      const reason = messageOf(error);
      this.context.log.warn(`The dependency cache could not be ${verb}, so the run goes on without it: ${reason}`);
      return false;
    } finally {
      await remove(dir);
    }
  }
}
