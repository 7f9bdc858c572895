import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export function unlessMissing<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return null;
    throw error;
  });
}

export const readText = (path: string) => unlessMissing(readFile(path, "utf8"));

/** A crash leaves the old text or the new, never half of one. The half-written file is hidden. */
export async function writeText(path: string, text: string): Promise<void> {
  const partial = join(dirname(path), `.${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, text, { flush: true });
  await rename(partial, path);
}
