import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { Failure, messageOf } from "../../base/failure.js";

const LARGEST_FILE_MIB = 64;

export const unreadableFile = (path: string, cause: string) => new Failure("config", `${path} ${cause}`);

/** Null when there is no such file. The daemon's files are only ever opened for reading. */
export async function readIfThere(path: string): Promise<Buffer | null> {
  const unreadable = (error: unknown) => {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw unreadableFile(path, `cannot be read: ${messageOf(error)}`);
  };
  const stats = await stat(path).catch(unreadable);
  if (stats === null) return null;
  if (!stats.isFile()) throw unreadableFile(path, "is not a file. Name the database, the runs or the config itself.");
  if (stats.size > LARGEST_FILE_MIB * 1024 * 1024)
    throw unreadableFile(path, `is larger than the limit of ${LARGEST_FILE_MIB} MiB. Migrate a copy with fewer rows.`);
  return readFile(path).catch(unreadable);
}

export function decodeFile(bytes: Buffer, path: string): string {
  if (!isUtf8(bytes) || bytes.includes(0)) throw unreadableFile(path, "is not UTF-8 text. Save a copy as UTF-8.");
  return new TextDecoder().decode(bytes);
}
