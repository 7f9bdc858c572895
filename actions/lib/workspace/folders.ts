import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstat, mkdir, realpath, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { exec } from "../base/exec.js";
import { whileWaiting } from "../base/waits.js";

const COPY_FLAGS = process.platform === "linux" ? ["-au", "--reflink=auto"] : ["-a"];

/** A value that changes with any write to the file, even of the same bytes. Null when the path does not exist. */
export async function stampOf(path: string): Promise<string | null> {
  const stats = await lstat(path, { bigint: true }).catch(() => null);
  return stats && `${stats.ino}:${stats.size}:${stats.mtimeNs}`;
}

/** Whether a folder exists and no part of its path is a symbolic link. */
export async function isRealFolder(path: string): Promise<boolean> {
  return (await realpath(`${path}/`).catch(() => null)) === path;
}

/** Keeps links, modes and times, and on Linux skips what is already there. `cp` is many times faster at this than `fs.cp`. */
export async function copy(source: string, target: string): Promise<void> {
  await whileWaiting("copying dependencies", exec("cp", [...COPY_FLAGS, "--", source, target]));
}

/** Copies those of the paths that exist, with their parent folders. */
export async function copyExisting(paths: string[], from: string, to: string): Promise<void> {
  for (const path of paths) {
    const source = join(from, path);
    if (!(await stampOf(source)) || !(await isRealFolder(dirname(source)))) continue;
    await mkdir(dirname(join(to, path)), { recursive: true });
    await copy(source, join(to, path));
  }
}

/** Also removes read-only folders, such as Go's module cache. */
export async function remove(path: string): Promise<void> {
  if (!(await isRealFolder(path))) return rm(path, { recursive: true, force: true });
  try {
    await exec("rm", ["-rf", "--", path]);
  } catch {
    await exec("chmod", ["-R", "u+rwX", path]);
    await exec("rm", ["-rf", "--", path]);
  }
}

const DISCARD = 'rm -rf -- "$0" || { chmod -R u+rwX -- "$0"; rm -rf -- "$0"; }';

/**
 * Removes a folder in a process that may outlive Harness, since deleting dependencies can take a minute. Resolves when
 * it is gone, or after `waitMs`.
 */
export async function discard(path: string, waitMs = 0): Promise<void> {
  const child = spawn("sh", ["-c", DISCARD, path], { cwd: "/", detached: true, stdio: "ignore" });
  const ended = once(child, "exit").catch(() => remove(path));
  await Promise.race([ended, sleep(waitMs, undefined, { ref: false })]);
  child.unref();
}
