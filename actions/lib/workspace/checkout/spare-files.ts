// Writing a checkout's files and dependencies takes longer than most checks, so those that nothing touched are reused.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rename, statfs, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { promisify } from "node:util";
import { isRealFolder } from "../folders.js";

/** On tmpfs, a write through a memory map does not update the file's times. */
export const TMPFS = 0x01021994;

/** Reads the paths as Latin-1, which preserves bytes that are not valid UTF-8. */
async function list(dir: string, roots: string[], tests: string[]): Promise<string[]> {
  const present: string[] = [];
  for (const root of roots) if (await isRealFolder(join(dir, root))) present.push(root);
  if (present.length === 0) return [];
  const args = [...present, "(", ...tests, ")", "-printf", "%i,%C@ %p\\0"];
  const { stdout } = await promisify(execFile)("find", args, { cwd: dir, encoding: "latin1", maxBuffer: Infinity });
  return stdout.split("\0").slice(0, -1);
}

const pathOf = (line: string) => line.slice(line.indexOf(" ") + 1);

/** The state of some folders in a checkout's folder, before any command ran there. */
export class Seal {
  private constructor(
    private readonly dir: string,
    private readonly roots: string[],
    private readonly stamp: string,
    /** Each folder's inode, change time and path. */
    readonly folders: ReadonlySet<string>,
  ) {}

  /** `roots` start with `work` or `home`. Null on a file system where a change could go unseen. */
  static async of(dir: string, roots: string[]): Promise<Seal | null> {
    if ((await statfs(dir)).type === TMPFS) return null;
    const stamp = join(dir, `sealed-${randomUUID()}`);
    await writeFile(stamp, "");
    return new Seal(dir, roots, stamp, new Set(await list(dir, roots, ["-type", "d"])));
  }

  /** Moves the untouched folders to the same places in a new folder, and returns that. */
  async salvage(): Promise<string> {
    const folders = await this.untouchedFolders();
    const spare = await mkdtemp(join(this.dir, "..", "tree-"));
    const at = (top: string, path: string) => Buffer.concat([Buffer.from(`${top}/`), Buffer.from(path, "latin1")]);
    for (const parent of new Set(folders.map((path) => posix.dirname(path))))
      await mkdir(at(spare, parent), { recursive: true });
    await Promise.all(folders.map((path) => rename(at(this.dir, path), at(spare, path))));
    return spare;
  }

  /**
   * The topmost folders in which nothing has happened, at any depth. The kernel sets the time of change on every write,
   * move, link and change of mode or attributes, and no command can set it back.
   */
  private async untouchedFolders(): Promise<string[]> {
    const lines = await list(this.dir, this.roots, ["-type", "d", "-o", "-cnewer", this.stamp]);
    const touched = new Set([".", "work", "home"]);
    for (const line of lines.filter((line) => !this.folders.has(line))) {
      for (let path = pathOf(line); !touched.has(path); path = posix.dirname(path)) touched.add(path);
    }
    const untouched = new Set(lines.map(pathOf).filter((path) => !touched.has(path)));
    return [...untouched].filter((path) => !untouched.has(posix.dirname(path)));
  }
}
