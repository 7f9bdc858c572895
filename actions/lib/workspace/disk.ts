// A full disk says nothing about the work, so it must never count as a failed round, check or setup.
import { lstatSync, realpathSync, statfsSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure } from "../base/failure.js";

export const MB = 2 ** 20;
const GB = 2 ** 30;

const MOST_RESERVED = { bytes: 128 * MB, files: 1000 };
const NO_SPACE = /ENOSPC|EDQUOT|no space left on device|disk quota exceeded|out of diskspace/i;
/** Git gives no cause for some of its failed writes. */
const GIT_CANNOT_WRITE = /(unable|failed) to (write|create)/i;

/** An amount of disk. Either of the two can run out. */
export interface Space {
  bytes: number;
  files: number;
}

export interface Disk {
  folder: string;
  size: Space;
  free: Space;
}

/** The disk that holds a folder, or would hold it. */
export function diskOf(folder: string): Disk {
  try {
    const { bsize, blocks, bavail, files, ffree } = statfsSync(folder);
    const size = { bytes: blocks * bsize, files };
    return { folder: realpathSync(folder), size, free: { bytes: bavail * bsize, files: ffree } };
  } catch (error) {
    if (dirname(folder) === folder) throw error;
    return diskOf(dirname(folder));
  }
}

/** What commands must leave free, so that Harness can still save the run. */
export function reserveOf({ size }: Disk): Space {
  return {
    bytes: Math.min(MOST_RESERVED.bytes, size.bytes / 20),
    files: Math.min(MOST_RESERVED.files, size.files / 20),
  };
}

export function isFull(disk: Disk): boolean {
  const reserve = reserveOf(disk);
  return disk.free.bytes < reserve.bytes || disk.free.files < reserve.files;
}

/** A program may delete what it wrote before it fails. Its words alone prove nothing, since a test may print them. */
export function ranOutOfSpace({ free, size }: Disk, output: string): boolean {
  return (free.bytes < GB || free.files < Math.min(size.files, 100_000)) && NO_SPACE.test(output);
}

/** Whether the disk is why one of Harness's own steps failed. */
export function isCauseOf(disk: Disk, message: string): boolean {
  return isFull(disk) || ranOutOfSpace(disk, message) || (disk.free.bytes < GB && GIT_CANNOT_WRITE.test(message));
}

function mountPointOf(folder: string): string {
  const parent = dirname(folder);
  return parent === folder || lstatSync(parent).dev !== lstatSync(folder).dev ? folder : mountPointOf(parent);
}

export function diskFull(disk: Disk): Failure {
  const { folder, size, free } = disk;
  const left =
    free.files < reserveOf(disk).files
      ? `room for ${free.files} more files`
      : `${Math.floor(free.bytes / MB)} of its ${Math.round(size.bytes / MB)} MB free`;
  return new Failure(
    "disk_full",
    `The disk at ${mountPointOf(folder)} ran out of space, and now has ${left}. Free some, or move Harness to a ` +
      "larger disk (in a terminal, with TMPDIR or `git.worktree_root`). Then start the run again: accepted work is kept.",
  );
}

/** Less than this may be an ordinary build on a disk that was nearly full already. */
export function isExcessive({ size }: Disk, taken: Space): boolean {
  return taken.bytes > Math.min(4 * GB, size.bytes / 2) || (size.files > 0 && taken.files > size.files / 2);
}

interface Written {
  path: string;
  bytes: number;
}

/** Links are not followed, so nothing outside the folder is listed. */
async function* writtenIn(folder: string, sinceMs: number): AsyncGenerator<Written> {
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* writtenIn(path, sinceMs);
    const stats = entry.isFile() ? await lstat(path).catch(() => null) : null;
    if (stats && stats.ctimeMs >= sinceMs) yield { path, bytes: stats.blocks * 512 };
  }
}

/**
 * If what was written in the folders since a time is excessive, deletes those files, the largest first, until nearly
 * all of their space is back. So small edits stay. Returns the deleted paths.
 */
export async function deleteExcess(disk: Disk, folders: string[], sinceMs: number): Promise<string[]> {
  const written: Written[] = [];
  for (const folder of folders) for await (const file of writtenIn(folder, sinceMs)) written.push(file);
  const total = written.reduce((sum, { bytes }) => sum + bytes, 0);
  const isTooMany = isExcessive(disk, { bytes: 0, files: written.length });
  if (!isTooMany && !isExcessive(disk, { bytes: total, files: 0 })) return [];
  const deleted: string[] = [];
  let left = total;
  for (const { path, bytes } of written.sort((a, b) => b.bytes - a.bytes)) {
    if (!isTooMany && left < total / 10) break;
    // A file in a read-only folder stays. If the disk is then still full, the run waits.
    await rm(path).then(
      () => deleted.push(path),
      () => {},
    );
    left -= bytes;
  }
  return deleted;
}
