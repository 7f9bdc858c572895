import { spawn } from "node:child_process";
import { chmod, readFile, readlink, rm, stat, symlink, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { isRealFolder, stampOf } from "./folders.js";

async function pathsPrinted(program: string, args: string[]): Promise<string[]> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "ignore"], env: { ...process.env, LC_ALL: "C" } });
  const exit = new Promise((resolve, reject) => child.on("error", reject).on("close", resolve));
  const [output] = await Promise.all([text(child.stdout), exit]);
  return output.split("\0").slice(0, -1);
}

/**
 * Unconfined, a copy lives at another path than its original, which scripts in a venv, editable installs and pnpm's
 * launchers name in full. Left alone, they would run the original's source.
 */
export class Relocation {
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
    return new Relocation(
      origin,
      files.map((file) => relative(origin, file)),
      links,
    );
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
