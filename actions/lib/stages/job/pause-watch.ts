import type { Run } from "../../run/schema.js";
import type { Host } from "../host/host.js";

const SHORTEST_MS = 1000;
const LONGEST_MS = 60_000;

/** Shows `look` the stored run whenever the job has not seen it for a while, so that a long round can be paused. */
export function watchRun(host: Host, id: string, pollMs: number, look: (run: Run) => void): NodeJS.Timeout {
  // Local state is a ref on this disk. GitHub's costs a fetch.
  const intervalMs = host.github === null ? 2 * SHORTEST_MS : Math.min(LONGEST_MS, Math.max(SHORTEST_MS, pollMs));
  let isReading = false;
  async function read(): Promise<void> {
    isReading = true;
    // The job's next write meets the same fault, and reports it.
    const run = await host.store
      .read()
      .then((view) => view.run(id))
      .catch(() => null);
    isReading = false;
    if (run) look(run);
  }
  return setInterval(() => void (isReading || read()), intervalMs).unref();
}
