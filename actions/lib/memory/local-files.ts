import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

function unlessMissing<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return null;
    throw error;
  });
}

export const readText = (path: string) => unlessMissing(readFile(path, "utf8"));

/** The texts of the files with that ending, at any depth, by path. */
export async function readTexts(folder: string, ending: string): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const entry of (await unlessMissing(readdir(folder, { recursive: true, withFileTypes: true }))) ?? []) {
    const path = join(entry.parentPath, entry.name);
    const text = entry.isFile() && path.endsWith(ending) ? await readText(path) : null;
    if (text !== null) texts.set(path, text);
  }
  return texts;
}

/** A crash leaves the old text or the new, never half of one. */
export async function writeText(path: string, text: string): Promise<void> {
  const partial = join(dirname(path), `.${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, text, { flush: true });
  await rename(partial, path);
}
