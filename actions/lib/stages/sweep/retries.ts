import { Failure } from "../../base/failure.js";
import type { Host } from "../host/host.js";
import type { Settings } from "../host/settings.js";
import { dispatchDue, waitForRetries } from "../lifecycle/dispatch.js";
import { restateHolds } from "./holds.js";
import { catchUp } from "./missed-events.js";
import { followPulls, type Followed } from "./pulls.js";
import { removeOrphanBranches, tendMemory, tendQueue } from "./tidy.js";

export interface Swept extends Followed {
  cancelled: string[];
  picked_up: string[];
  dispatched: string[];
  archived: string[];
  removed_branches: string[];
}

/** The retry sweeper. With a config that does not load, it starts and stops nothing on the strength of a label. */
export async function sweepRetries(
  host: Host,
  settings: Settings,
  { readsIssues }: { readsIssues: boolean },
): Promise<Swept> {
  const { github } = host;
  let caught = { cancelled: [] as string[], picked_up: [] as string[] };
  try {
    if (github && readsIssues) caught = await catchUp({ ...host, github }, settings);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(`The issues were not checked for missed events. ${error.message}`);
  }
  const followed = github
    ? await followPulls({ ...host, github }, readsIssues ? settings : null)
    : { followed_up: [], merged: [], closed: [] };
  if (host.workflow !== null) await waitForRetries(host, (await (await host.store.lastSeen()).queue()).runs);
  const archived = await tendQueue(host);
  await tendMemory(host, readsIssues ? settings.config : null);
  const dispatched = await dispatchDue(host, settings.config);
  await restateHolds(host, settings.config);
  return { ...caught, ...followed, dispatched, archived, removed_branches: await removeOrphanBranches(host) };
}
