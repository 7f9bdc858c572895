import { Failure, isOutage } from "../../base/failure.js";
import { externalOf } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import { runIdAt, runIdOfMoved, trackerOf } from "../../runtime/trackers.js";
import { itemAt } from "../../trackers/external/all.js";
import { hearCommands } from "../commands/polled.js";
import { contentHash, requestToResume, type RunRequest } from "./requests.js";

/**
 * The request that a person makes by naming an issue: by an item's address, by its run's id, or as the host's own
 * tracker knows it. While an external tracker is down, a run that exists goes on with its pinned text.
 */
export async function namedRequest(
  host: Host,
  settings: Settings,
  target: string,
  trigger: Run["trigger"],
): Promise<RunRequest> {
  const { config } = settings;
  const asked = { authority: "try_again", trigger } as const;
  if (itemAt(target) === null && externalOf(target) === null)
    return { ...asked, issue: await host.tracker.named(target, config.tracker) };

  const view = await host.store.read();
  const id = (await runIdAt(view, target)) ?? target;
  const run = await view.runOrArchived(id);
  const url = id === target ? run?.issue_url : target;
  if (!url) throw new Failure("config", `There is no run ${id}. To start one, give the item's URL.`);
  try {
    const tracker = await trackerOf(host, config, id);
    const known = run && (await tracker.current({ ...run, issue_url: url }, config.tracker));
    // An item that was closed at its delivery keeps its run, but may not start another.
    const isUsable = known && (known.state === "open" || run.follow.current || contentHash(known) === run.content_hash);
    const issue = isUsable ? known : await tracker.named(url, config.tracker);
    // Whoever has answered on the item, and then names it, need not wait for a sweep.
    if (run) await hearCommands(host, settings, run);
    return { ...asked, issue: { ...issue, id: (await runIdOfMoved(view, issue)) ?? id } };
  } catch (error) {
    if (run === null || !isOutage(error)) throw error;
    host.log.warn(`${id}: its item was not read again. ${error.message}`);
    // After an adopted edit, the pinned text would look like another edit, and start the run over.
    return { ...requestToResume(run), ...(contentHash(run) === run.content_hash && asked) };
  }
}
