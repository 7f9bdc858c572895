import { rmSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A live git holds a ref's lock for milliseconds. */
const ABANDONED_AFTER_MS = 5000;
const POLL_MS = 25;

/** Waits until a ref's lock is released, and removes one that a killed git has left. */
export async function outwaitLock(path: string): Promise<void> {
  for (;;) {
    // Nothing may come between the look and the removal, in which a live git could take the lock anew.
    const lock = statSync(path, { throwIfNoEntry: false });
    if (lock === undefined) return;
    if (Math.abs(Date.now() - lock.mtimeMs) > ABANDONED_AFTER_MS) return rmSync(path, { force: true });
    await sleep(POLL_MS);
  }
}
