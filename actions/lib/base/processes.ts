// The machine's processes, read from /proc. On a system without it, there seem to be none.
import { readdirSync, readFileSync } from "node:fs";

interface ProcessEntry {
  pid: number;
  parent: number;
  session: number;
}

/** A process may end at any moment, and whatever is asked of it then throws. */
export function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

export function listProcesses(): ProcessEntry[] {
  return orElse([], () => readdirSync("/proc").map(Number).filter(Boolean)).map((pid) => {
    const stat = orElse("", () => readFileSync(`/proc/${pid}/stat`, "utf8"));
    const [, parent = 0, , session = 0] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ", 4)
      .map(Number);
    return { pid, parent, session };
  });
}

/** The roots, and then their descendants, parents before their children. */
export function withDescendants(roots: number[], processes: ProcessEntry[]): number[] {
  const children = new Map<number, number[]>();
  for (const { pid, parent } of processes) if (!children.get(parent)?.push(pid)) children.set(parent, [pid]);
  const family = new Set(roots);
  for (const pid of family) for (const child of children.get(pid) ?? []) family.add(child);
  return [...family];
}
