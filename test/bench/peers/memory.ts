import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const EVERY_MS = 10;

/** A process may end between any two reads. */
function unlessEnded(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(error.code)) return otherwise;
    throw error;
  }
}

function treeOf(pid) {
  const threads = unlessEnded(() => readdirSync(`/proc/${pid}/task`), []);
  const lists = threads.map((id) => unlessEnded(() => readFileSync(`/proc/${pid}/task/${id}/children`, "utf8"), ""));
  return [pid, ...(lists.join(" ").match(/\d+/g) ?? []).flatMap(treeOf)];
}

function pagesOf(pid) {
  const text = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
  const bytes = (field) => 1024 * Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
  return {
    program: readlinkSync(`/proc/${pid}/exe`),
    own: bytes("Pss_Anon"),
    files: bytes("Rss") - bytes("Anonymous"),
  };
}

/**
 * The resident bytes of a process and all below it. What a fork shares with its parent counts once, and so do the mapped
 * files of each program. Those count in full, so Node gains nothing from the benchmark's being Node too.
 */
function residentBytes(root) {
  const files = new Map();
  let own = 0;
  for (const pid of treeOf(root)) {
    const pages = unlessEnded(() => pagesOf(pid), { program: "", own: 0, files: 0 });
    own += pages.own;
    files.set(pages.program, Math.max(files.get(pages.program) ?? 0, pages.files));
  }
  return [...files.values()].reduce((sum, bytes) => sum + bytes, own);
}

/** Samples a process tree until the returned function is called, which gives the peak. */
export function watchMemory(pid) {
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, residentBytes(pid))), EVERY_MS);
  return () => {
    clearInterval(timer);
    return peak;
  };
}
