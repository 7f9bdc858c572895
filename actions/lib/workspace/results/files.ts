import { lstat, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { isRealFolder } from "../folders.js";

const MAX_BYTES = 64_000_000;
const NOT_SEARCHED = new Set([".git", "node_modules", ".venv"]);

/** Links are neither listed nor followed. */
async function filesIn(root: string, folder = ""): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const found = await Promise.all(
    entries.map(async (entry) => {
      if (entry.isFile()) return [folder + entry.name];
      return entry.isDirectory() && !NOT_SEARCHED.has(entry.name) ? filesIn(root, `${folder}${entry.name}/`) : [];
    }),
  );
  return found.flat();
}

/** The files under `root` that were written at `sinceMs` or later. The text is null when it cannot be read. */
export async function* writtenFiles(root: string, sinceMs: number, matches: (path: string) => boolean) {
  if (!(await isRealFolder(root))) return;
  for (const path of (await filesIn(root)).filter(matches).sort()) {
    const stats = await lstat(join(root, path)).catch(() => null);
    // A moved file has only a new change time, and one that was dated ahead has only a late modification time.
    if (!stats?.isFile() || Math.min(stats.mtimeMs, stats.ctimeMs) < sinceMs) continue;
    yield { path, text: stats.size > MAX_BYTES ? null : await readFile(join(root, path), "utf8").catch(() => null) };
  }
}
