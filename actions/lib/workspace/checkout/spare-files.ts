import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rename, statfs, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { promisify } from "node:util";

/** A checkout's folder, which holds `work` and `index`, and the commit that the index describes. */
export interface Spare {
  dir: string;
  commit: string;
}

/** Each folder's inode, change time and path before any command ran. `untouchedFolders` compares against it. */
export type Seal = ReadonlySet<string>;

/** On tmpfs, a write through a memory map does not update the file's times. */
export const TMPFS = 0x01021994;
const STAMP = "sealed";

/** Reads the paths as Latin-1, which preserves bytes that are not valid UTF-8. */
async function list(dir: string, tests: string[]): Promise<string[]> {
  const args = [join(dir, "work"), "(", ...tests, ")", "-printf", "%i,%C@ %P\\0"];
  const { stdout } = await promisify(execFile)("find", args, { encoding: "latin1", maxBuffer: Infinity });
  return stdout.split("\0").slice(0, -1);
}

const pathOf = (line: string) => line.slice(line.indexOf(" ") + 1) || ".";

/** Records a checkout's state before anything runs in it. Null on a file system where a change could go unseen. */
export async function seal(dir: string): Promise<Seal | null> {
  if ((await statfs(dir)).type === TMPFS) return null;
  await writeFile(join(dir, STAMP), "");
  return new Set(await list(dir, ["-type", "d"]));
}

/**
 * The topmost folders in which nothing has happened, at any depth. The kernel sets the time of change on every write,
 * move, link and change of mode or attributes, and no command can set it back.
 */
async function untouchedFolders(dir: string, sealed: Seal): Promise<string[]> {
  const lines = await list(dir, ["-type", "d", "-o", "-cnewer", join(dir, STAMP)]);
  const touched = new Set(["."]);
  for (const line of lines.filter((line) => !sealed.has(line))) {
    for (let path = pathOf(line); !touched.has(path); path = posix.dirname(path)) touched.add(path);
  }
  return lines.map(pathOf).filter((path) => !touched.has(path) && touched.has(posix.dirname(path)));
}

/** Moves a used checkout's untouched folders into a new checkout folder, so that git has only the rest to write. */
export async function salvage({ dir, commit }: Spare, sealed: Seal): Promise<Spare> {
  const folders = await untouchedFolders(dir, sealed);
  const spare = await mkdtemp(join(dir, "..", "tree-"));
  const at = (top: string, path: string) => Buffer.concat([Buffer.from(`${top}/work/`), Buffer.from(path, "latin1")]);
  for (const parent of new Set(folders.map((path) => posix.dirname(path))))
    await mkdir(at(spare, parent), { recursive: true });
  await Promise.all(folders.map((path) => rename(at(dir, path), at(spare, path))));
  await rename(join(dir, "index"), join(spare, "index"));
  return { dir: spare, commit };
}
