import { setTimeout as sleep } from "node:timers/promises";

export const DAY_MS = 24 * 3_600_000;

/** Something slow that this process is waiting for. */
export interface Wait {
  what: string;
  since: number;
}

/** Shared by the whole process, so that git, the sandbox and the models need not be handed a logger. */
const open = new Set<Wait>();
let latestStep = "a command";

/** Lets the log say what is running if `work` takes long. Without `what`, the step that was logged last is named. */
export async function whileWaiting<Result>(what: string | undefined, work: Promise<Result>): Promise<Result> {
  const wait = { what: what ?? latestStep, since: Date.now() };
  open.add(wait);
  try {
    return await work;
  } finally {
    open.delete(wait);
  }
}

export function noteStep(text: string): void {
  latestStep = text;
}

/** The oldest first. */
export function openWaits(): Wait[] {
  return [...open];
}

/** Sleeps. An abort ends the sleep early, and does not throw. */
export async function waitFor(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

export async function waitUntil(time: string, signal: AbortSignal): Promise<void> {
  // A timer may fire a moment early.
  while (Date.now() < Date.parse(time) && !signal.aborted)
    await waitFor(Math.min(1000, Date.parse(time) - Date.now()), signal);
}
