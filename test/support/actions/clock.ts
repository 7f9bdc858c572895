import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The date as the jobs see it. Their timers still run in real time. */
export function fakeClock(dir) {
  const file = join(dir, "clock");
  let offset = 0;

  function advance(ms) {
    offset += ms;
    // Running jobs read it, and none may see it empty.
    writeFileSync(`${file}.next`, String(offset));
    renameSync(`${file}.next`, file);
  }

  advance(0);
  return { file, advance, offset: () => offset, now: () => new Date(Date.now() + offset) };
}
