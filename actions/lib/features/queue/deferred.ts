// A run cannot start without its item's text. So a dispatch that finds the tracker down is kept for the sweep.
import { Failure, isOutage } from "../../base/failure.js";
import { DAY_MS } from "../../base/waits.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import { wakeHourlySweep } from "../sweep/schedules.js";
import { namedRequest } from "./named.js";
import { admitToQueue, type RunRequest } from "./requests.js";

/** The person vouched for the text as it was, and may have moved on since. */
const KEPT_MS = DAY_MS;

/** The request of a person's dispatch with an item's address, or null if it has to wait for the tracker. */
export async function requestOrDefer(host: Host, settings: Settings, url: string, by: string) {
  try {
    return { ...(await namedRequest(host, settings, url, "dispatch")), by } satisfies RunRequest;
  } catch (error) {
    if (!isOutage(error)) throw error;
    const queue = await host.store.write("Keep a dispatch for later", (draft) => {
      const others = (draft.queue.deferred ?? []).filter((other) => other.url !== url);
      draft.queue.deferred = [...others, { url, by, at: new Date().toISOString() }];
      draft.putQueue();
      return draft.queue;
    });
    await wakeHourlySweep(host, queue);
    host.log.warn(`The sweeps of the next 24 hours start this run once they can read its item. ${error.message}`);
    return null;
  }
}

/** Returns the ids of the runs that it queued. */
export async function admitDeferred(host: Host, settings: Settings): Promise<string[]> {
  const queued: string[] = [];
  for (const { url, by, at } of (await (await host.store.lastSeen()).queue()).deferred ?? []) {
    try {
      if (Date.now() - Date.parse(at) > KEPT_MS) throw new Failure("config", "It is a day old. Dispatch it again.");
      const request = await namedRequest(host, settings, url, "dispatch");
      // The dispatch asked for a first run, and not for a retry of one that has been started since.
      if (await admitToQueue(host, { ...request, by, authority: "resume" }, settings)) queued.push(request.issue.id);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      host.log.warn(`The dispatch of ${url} ${isOutage(error) ? "still waits" : "is dropped"}. ${error.message}`);
      if (isOutage(error)) continue;
    }
    await host.store.write("Forget a kept dispatch", (draft) => {
      draft.queue.deferred = draft.queue.deferred?.filter((other) => other.url !== url);
      draft.putQueue();
    });
  }
  return queued;
}
