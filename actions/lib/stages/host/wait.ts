import { setTimeout as sleep } from "node:timers/promises";

/** Ends early, and quietly, on the signal. */
export async function waitFor(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

export async function waitUntil(time: string, signal: AbortSignal): Promise<void> {
  // A timer may fire a moment early.
  while (Date.now() < Date.parse(time) && !signal.aborted)
    await waitFor(Math.min(1000, Date.parse(time) - Date.now()), signal);
}
