// A transfer is ended for silence, not for its length, so that a large one can take as long as it needs.
import type { ChildProcess } from "node:child_process";
import type { Readable } from "node:stream";
import { listProcesses, orElse, withDescendants } from "../base/processes.js";

const SILENT_SECONDS = 60;
/** After a signal the work is still saved, but nobody waits long for that. */
const STOPPING = { silentMs: 5000, totalMs: 30_000 };
const POLL_MS = 250;

/** Git copies each packet that passes to descriptor 3, whatever the protocol, and however quiet the command is. */
export const TRACE_ENV = { GIT_TRACE_PACKET: "3", GIT_TRACE_PACKFILE: "3" };

/** Git's own variable, which would cover only HTTP, and only once the connection is set up. */
export const silentSeconds = () => Number(process.env.GIT_HTTP_LOW_SPEED_TIME) || SILENT_SECONDS;

let stoppingSince: number | null = null;

/** Shortens the limits of every transfer of this process, from now on. */
export function hurryTransfers(): void {
  stoppingSince ??= performance.now();
}

export const isHurried = () => stoppingSince !== null;

function isOverdue(lastHeard: number): boolean {
  const now = performance.now();
  if (stoppingSince === null) return now - lastHeard > silentSeconds() * 1000;
  return now - lastHeard > STOPPING.silentMs || now - stoppingSince > STOPPING.totalMs;
}

/** Git leaves its helpers running when it is killed alone. In a process group of their own, ssh could not prompt. */
function killWithHelpers(root: number): void {
  for (const pid of withDescendants([root], listProcesses())) orElse(true, () => process.kill(pid));
}

/** Kills git if the remote falls silent, and then resolves to true. Resolves to false if git ends by itself. */
export function endsInSilence(child: ChildProcess): Promise<boolean> {
  const trace = child.stdio[3] as Readable;
  let lastHeard = performance.now();
  for (const stream of [child.stdout, child.stderr, trace]) stream?.on("data", () => (lastHeard = performance.now()));
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      if (child.pid === undefined || !isOverdue(lastHeard)) return;
      killWithHelpers(child.pid);
      finish(true);
      // A helper that could not be found would hold these open.
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    }, POLL_MS);
    function finish(wasSilent: boolean): void {
      clearInterval(timer);
      resolve(wasSilent);
    }
    child.on("error", () => finish(false));
    child.on("exit", () => {
      finish(false);
      // A daemon that git started, such as the credential cache, keeps the descriptor.
      trace.destroy();
    });
  });
}
