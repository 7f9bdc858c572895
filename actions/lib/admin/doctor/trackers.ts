import { messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import { tokenVariables } from "../../config/trackers.js";
import { counted } from "../../report/wording.js";
import { EXTERNAL_TRACKERS, type ExternalName } from "../../run/names.js";
import type { Host } from "../../runtime/host.js";
import { openExternal, openWiki } from "../../runtime/trackers.js";
import { wikiPageAt } from "../../trackers/iwiki/address.js";
import { callersIn, runsSweep } from "./callers.js";
import { failed, failedBy, passed, type ProbeResult } from "./diagnosis.js";
import { checkWatch } from "./watch.js";

type TrackerParts = Pick<Host, "machine" | "secrets">;

export async function checkTracker(host: TrackerParts, config: Config, name: ExternalName): Promise<ProbeResult[]> {
  const tracker = await openExternal(host, config, name);
  const account = `${EXTERNAL_TRACKERS[name].title} takes the token, as ${await tracker.service.account()}.`;
  const { found, faults } = await checkWatch(tracker, config.tracker, name);
  return faults.some(({ status }) => status === "failed") ? faults : [passed(`${account} ${found}`.trim()), ...faults];
}

export async function checkWiki(host: TrackerParts, config: Config): Promise<ProbeResult[]> {
  const wiki = await openWiki(host, config);
  const found = await wiki.check({ writes: config.memory.journal === "iwiki" });
  const listed = new Set([...(config.tracker.iwiki?.pages ?? []), ...config.projects.flatMap((one) => one.wiki_pages)]);
  const faults: ProbeResult[] = [];
  for (const url of listed) {
    const id = wikiPageAt(url);
    if (id === null)
      faults.push(failed(`${url} is no page of iWiki.`, "Give its address, which ends in /p/ and a number."));
    else
      await wiki
        .page(id)
        .catch((error: unknown) => faults.push(failedBy(error, `Check that the token may read ${url}.`)));
  }
  const { wiki_parent: parent, wiki_space_id: spaceId } = config.memory;
  try {
    if (parent !== undefined) await wiki.text(await wiki.pageIdAt(parent));
    if (parent !== undefined && spaceId === undefined) await wiki.spaceIdAt(parent);
  } catch (error) {
    faults.push(failed(`No memory can be kept under ${parent}. ${messageOf(error)}`, "Check memory.wiki_parent."));
  }
  return faults.length > 0 ? faults : [passed(`${found} It gave ${counted(listed.size, "listed page")}.`)];
}

/** A sweep polls the trackers and sends late updates, so it needs their tokens as much as a run does. */
export function checkTokensPassed(workflows: Map<string, string>, config: Config): ProbeResult[] {
  const names = tokenVariables(config.tracker);
  const callers = callersIn(workflows).map(({ path }) => path);
  return [...workflows].flatMap(([path, text]) => {
    const passesAll = /HARNESS_SECRETS|secrets: *inherit/.test(text);
    const missing = passesAll ? [] : names.filter((name) => !text.includes(name));
    if (missing.length === 0 || !(callers.includes(path) || runsSweep(text))) return [];
    const fix = "Give it `HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}`, as the files in Harness's examples/ do.";
    return [failed(`${path} passes no ${missing.join(" or ")} to Harness.`, fix)];
  });
}
