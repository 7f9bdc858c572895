import { urlsIn } from "../../config/projects.js";
import type { TrackerSettings } from "../../config/trackers.js";
import { externalRunId, EXTERNAL_TRACKERS, type ExternalName } from "../../run/names.js";
import { jiraAddress } from "../jira/address.js";
import { linearAddress } from "../linear/address.js";
import { tapdAddress } from "../tapd/address.js";
import type { ItemAddress, OpenService } from "./service.js";

interface External<Name extends ExternalName> {
  /** Null for the address of anything but one of this tracker's items. */
  addressOf(url: URL): ItemAddress | null;
  /** Its code is loaded only when a run needs it. */
  load(): Promise<OpenService<Name>>;
}

export const EXTERNALS: { [Name in ExternalName]: External<Name> } = {
  tapd: { addressOf: tapdAddress, load: async () => (await import("../tapd/service.js")).openTapd },
  jira: { addressOf: jiraAddress, load: async () => (await import("../jira/service.js")).openJira },
  linear: { addressOf: linearAddress, load: async () => (await import("../linear/service.js")).openLinear },
};

export const EXTERNAL_NAMES = Object.keys(EXTERNAL_TRACKERS) as ExternalName[];

export const configuredIn = (settings: TrackerSettings) => EXTERNAL_NAMES.filter((name) => settings[name]);

export const watchedIn = (settings: TrackerSettings) => EXTERNAL_NAMES.filter((name) => settings[name]?.watch.length);

/** The item's address in what a person pasted, which may have its title before it, or no scheme. Else the text itself. */
export function withoutClutter(pasted: string): string {
  return [pasted, ...urlsIn(pasted), `https://${pasted}`].find((text) => itemAt(text)) ?? pasted;
}

/** The item that a text names, if all of it is an item's address. */
export function itemAt(text: string): { tracker: ExternalName; id: string; kind?: string } | null {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return null;
  for (const tracker of EXTERNAL_NAMES) {
    const address = EXTERNALS[tracker].addressOf(new URL(text));
    if (address) return { tracker, id: externalRunId(tracker, address.key), kind: address.kind };
  }
  return null;
}
