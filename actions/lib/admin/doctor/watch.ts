// Whether a tracker has the places and statuses that the config names, and whether a sweep would start its items.
import type { TrackerSettings } from "../../config/trackers.js";
import { counted } from "../../report/wording.js";
import { EXTERNAL_TRACKERS, type ExternalName } from "../../run/names.js";
import type { PlaceFacts } from "../../trackers/external/service.js";
import type { ExternalTracker } from "../../trackers/external/tracker.js";
import { hasLabel, type Issue } from "../../trackers/tracker.js";
import { failed, unchecked, warning, type ProbeResult } from "./diagnosis.js";

type Place = PlaceFacts & { name: string };

const namesOf = (places: Place[]) => places.map(({ name }) => name).join(", ");

/** The status must be in one of the places. `key` is where the config names it. */
function checkStatus(status: string, key: string, places: Place[]): ProbeResult[] {
  const known = [...new Set(places.flatMap(({ statuses }) => statuses))];
  if (hasLabel(known, status)) return [];
  if (places.length > 0 && places.every(({ isComplete }) => isComplete))
    return [
      failed(`There is no status "${status}" in ${namesOf(places)}.`, `In ${key}, use one of: ${known.join(", ")}.`),
    ];
  const why =
    places.length > 0
      ? `The API did not give every status of ${namesOf(places)}`
      : "Statuses are looked up only in what is watched";
  return [unchecked(`${why}, so "${status}" may not exist.`, `See that ${key} spells it as the tracker does.`)];
}

/** Asks of each item what a sweep asks before it starts a run. */
async function checkVouched(tracker: ExternalTracker, settings: TrackerSettings, issues: Issue[]) {
  const untrusted: string[] = [];
  for (const issue of issues) {
    let problem: string | undefined;
    if (await tracker.vouchedAt(issue, settings, (said) => (problem = said))) continue;
    const fix = "Let the token read the history of items. Until then, start each with `harness run URL`.";
    if (problem) return [failed(`A sweep skips ${issue.id}. ${problem}`, fix)];
    untrusted.push(issue.id);
  }
  const skipped = `A sweep skips what no trusted person labelled as it now reads: ${untrusted.join(", ")}.`;
  return untrusted.length > 0 ? [warning(skipped, "Have a trusted person read each, and label it again.")] : [];
}

/** `found` says only what was confirmed. */
export async function checkWatch(
  tracker: ExternalTracker,
  settings: TrackerSettings,
  name: ExternalName,
): Promise<{ found: string; faults: ProbeResult[] }> {
  const [own, key, { title }] = [settings[name]!, `tracker.${name}`, EXTERNAL_TRACKERS[name]];
  const places: Place[] = [];
  for (const place of own.watch) places.push({ name: place, ...(await tracker.service.place(place)) });
  const missing = places.filter(({ exists }) => exists === false);
  if (missing.length > 0) {
    const detail = `${title} has no ${namesOf(missing)} that the token may read.`;
    return { found: "", faults: [failed(detail, `Check ${key}.watch.`)] };
  }

  // A watched status may be in any place, but the items of every place are delivered.
  const ofWatched = own.statuses.flatMap((status) => checkStatus(status, `${key}.statuses`, places));
  const faults = [...ofWatched];
  for (const some of places.length > 0 ? places.map((place) => [place]) : [[]])
    if (own.delivered_status) faults.push(...checkStatus(own.delivered_status, `${key}.delivered_status`, some));
  if (places.length === 0) return { found: "Nothing is watched, so only a URL starts a run.", faults };
  if (ofWatched.some(({ status }) => status === "failed")) return { found: "", faults };

  const [ready, confirmed]: [Issue[], Place[]] = [[], []];
  const suspects = ofWatched.length > 0 ? `${key}.watch and ${key}.statuses` : `${key}.watch`;
  for (const place of places) {
    const { issues, problems } = await tracker.ready({ ...settings, [name]: { ...own, watch: [place.name] } });
    ready.push(...issues);
    faults.push(...problems.map((problem) => failed(problem, `Check ${suspects}, and what the token may read.`)));
    if (place.exists || issues.length > 0) confirmed.push(place);
    else if (problems.length === 0)
      faults.push(
        unchecked(`${title} did not say whether ${place.name} exists.`, "Label an item there, and check again."),
      );
  }
  const found = `${counted(ready.length, "item")} in ${namesOf(confirmed)} ${ready.length === 1 ? "asks" : "ask"} for a run.`;
  faults.push(...(await checkVouched(tracker, settings, ready)));
  return { found: confirmed.length > 0 ? found : "", faults };
}
