import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, realpath, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { discard, remove } from "../workspace/folders.js";
import { startTimeOf } from "./liveness.js";

const tagOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

/** A temporary folder whose name identifies this process, so that a sweep can remove it if the process is killed. */
export async function processFolder(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  return mkdtemp(
    join(parent, `harness-${tagOf(hostname())}-${process.pid}-${tagOf((await startTimeOf(process.pid)) ?? "")}-`),
  );
}

const LAST_WAIT_MS = 1000;

/** What may hold a secret, such as a signing key, is gone when this returns. The checkouts may take longer. */
export async function removeProcessFolder(root: string): Promise<void> {
  const names = await readdir(root).catch(() => []);
  const own = names.filter((name) => !name.startsWith("work"));
  await Promise.all(own.map((name) => rm(join(root, name), { recursive: true, force: true })));
  await discard(root, LAST_WAIT_MS);
}

async function isOrphan(name: string): Promise<boolean> {
  const [, host, pid, started] = /^harness-(\w{8})-(\d+)-(\w{8})-\w{6}$/.exec(name) ?? [];
  if (host !== tagOf(hostname())) return false;
  const running = await startTimeOf(Number(pid));
  return running === null || tagOf(running) !== started;
}

/** Kills the commands whose HOME is inside the folder. A sandbox dies with Harness, but an unconfined command does not. */
export async function endCommandsIn(folder: string): Promise<void> {
  for (const pid of (await readdir("/proc").catch(() => [])).filter((name) => /^\d+$/.test(name))) {
    const environment = await readFile(`/proc/${pid}/environ`, "utf8").catch(() => "");
    if (!`\0${environment}`.includes(`\0HOME=${folder}/`)) continue;
    try {
      process.kill(Number(pid), "SIGKILL");
    } catch {
      // It has just ended.
    }
  }
}

/** Removes the folders, and ends the commands, that Harness processes of this host left when they were killed. */
export async function removeOrphanFolders(parent: string): Promise<string[]> {
  const removed: string[] = [];
  for (const name of await readdir(parent).catch(() => [])) {
    if (!(await isOrphan(name))) continue;
    const folder = join(parent, name);
    // Another user's folder cannot be read, and is that user's to sweep.
    if (!(await readdir(folder).catch(() => null))) continue;
    await endCommandsIn(await realpath(folder).catch(() => folder));
    await remove(folder);
    removed.push(folder);
  }
  return removed;
}
