// What a command's processes hold, read from /proc. On a system without it, they seem to hold nothing.
import { statfsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { listProcesses, orElse, withDescendants } from "../../base/processes.js";
import { textOf } from "./local-system.js";

const TMPFS = 0x01021994;
/** In the sandbox, files in these folders are kept in memory. */
const MEMORY_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"];

const numberAfter = (name: string, text: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
const bytesAfter = (name: string, text: string) => numberAfter(name, text) * 1024;
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** The processes in the leader's session, and their descendants. */
function familyOf(leader: number): number[] {
  const processes = listProcesses();
  const inSession = processes.filter(({ session }) => session === leader).map(({ pid }) => pid);
  return withDescendants(inSession, processes);
}

/** The size of a memory folder that the process sees and Harness does not. */
function bytesIn(folder: string, pid: number): number {
  const own = `/proc/${pid}/root${folder}`;
  const { type, blocks, bfree, bsize } = statfsSync(own);
  return type === TMPFS && statSync(own).dev !== statSync(folder).dev ? (blocks - bfree) * bsize : 0;
}

export interface Usage {
  /** Threads count, since each takes a process id. */
  processes: number;
  /** Memory in use, not address space. A page that several processes share is counted for each. */
  roughBytes: number;
  /** Counts each page once, which is slow. */
  exactBytes(): Promise<number>;
}

export function usageOf(leader: number): Usage {
  const family = familyOf(leader);
  const statuses = family.map((pid) => textOf(`/proc/${pid}/status`));
  const files = sum(
    MEMORY_FOLDERS.map((folder) =>
      Math.max(0, ...family.slice(-4).map((pid) => orElse(0, () => bytesIn(folder, pid)))),
    ),
  );
  const bytes = (texts: string[], own: string, shared: string) =>
    sum(texts.map((text) => bytesAfter(own, text))) +
    Math.max(files, sum(texts.map((text) => bytesAfter(shared, text))));
  return {
    processes: sum(statuses.map((status) => numberAfter("Threads", status))),
    roughBytes: bytes(statuses, "RssAnon", "RssShmem"),
    async exactBytes() {
      const maps: string[] = [];
      for (const pid of family) maps.push(await readFile(`/proc/${pid}/smaps_rollup`, "utf8").catch(() => ""));
      return bytes(maps, "Pss_Anon", "Pss_Shmem");
    },
  };
}

/** `total` is the container's limit, if that is lower. `available` includes swap. */
export function machineMemory(): { total: number; available: number } {
  const info = textOf("/proc/meminfo");
  return {
    total: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    available: info.includes("MemAvailable")
      ? bytesAfter("MemAvailable", info) + bytesAfter("SwapFree", info)
      : Infinity,
  };
}
