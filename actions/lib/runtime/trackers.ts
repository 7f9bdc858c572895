// An item of TAPD, Jira or Linear is worked on with the repository's own host. Only its tracker differs.
import { Failure } from "../base/failure.js";
import { Memo } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import type { Config } from "../config/schema.js";
import { externalOf, EXTERNAL_TRACKERS, type ExternalName } from "../run/names.js";
import type { StateView } from "../state/view.js";
import { EXTERNALS, itemAt, watchedIn } from "../trackers/external/all.js";
import type { ExternalTracker } from "../trackers/external/tracker.js";
import type { Wiki } from "../trackers/iwiki/wiki.js";
import type { Issue, IssueRef, Tracker } from "../trackers/tracker.js";
import type { Host } from "./host.js";
import { requireToken } from "./secret-variables.js";

export type TrackerHost = Pick<Host, "tracker" | "machine" | "secrets">;

/** One connection for each process, which is what `Secrets` stands for here, so that its requests keep one pace. */
const opened = new WeakMap<Secrets, Memo<ExternalTracker>>();
const wikis = new WeakMap<Secrets, Memo<Wiki>>();

const notSetUp = (title: string, key: string) =>
  new Failure("config", `${title} is not set up. Add tracker.${key} to the config, as docs/trackers.md shows.`);

/** Throws a `config` Failure when the tracker is not configured, or its token is not set. */
export async function openExternal<Name extends ExternalName>(
  host: Pick<Host, "machine" | "secrets">,
  config: Config,
  name: Name,
): Promise<ExternalTracker> {
  const settings = config.tracker[name];
  if (settings === undefined) throw notSetUp(EXTERNAL_TRACKERS[name].title, name);
  const token = requireToken(host, `tracker.${name}`, settings.token_env);
  const known = opened.get(host.secrets) ?? new Memo();
  opened.set(host.secrets, known);
  return known.get(JSON.stringify([name, settings]), async () => {
    const { externalTracker } = await import("../trackers/external/tracker.js");
    return externalTracker(name, (await EXTERNALS[name].load())(settings, token));
  });
}

/** Throws a `config` Failure when iWiki is not configured, or its token is not set. */
export async function openWiki(host: Pick<Host, "machine" | "secrets">, { tracker: { iwiki } }: Config) {
  if (iwiki === undefined) throw notSetUp("iWiki", "iwiki");
  const token = requireToken(host, "tracker.iwiki", iwiki.token_env);
  const known = wikis.get(host.secrets) ?? new Memo();
  wikis.set(host.secrets, known);
  return known.get(
    JSON.stringify(iwiki),
    async () => new (await import("../trackers/iwiki/wiki.js")).Wiki(iwiki, token),
  );
}

export async function trackerOf(host: TrackerHost, config: Config, id: string): Promise<Tracker> {
  const name = externalOf(id);
  return name === null ? host.tracker : openExternal(host, config, name);
}

/** The id of the run of the item at this address. If another kind of item has its id, the kind is added to it. */
export async function runIdAt(view: StateView, url: string): Promise<string | null> {
  const item = itemAt(url);
  if (item?.kind === undefined) return item?.id ?? null;
  const holder = await view.runOrArchived(item.id);
  return holder && itemAt(holder.issue_url ?? "")?.kind !== item.kind ? `${item.id}-${item.kind}` : item.id;
}

/** The id of the run that a moved item has, under any of its names. */
export async function runIdOfMoved(view: StateView, { id, formerIds = [] }: Issue): Promise<string | null> {
  if (formerIds.length === 0) return null;
  for (const one of [id, ...formerIds]) if (await view.runOrArchived(one)) return one;
  return null;
}

/** The ready items of the watched trackers. One that is down is a problem to report, and hides no other. */
export async function watchedIssues(host: Pick<Host, "machine" | "secrets" | "store">, config: Config) {
  const [issues, problems]: [Issue[], string[]] = [[], []];
  for (const name of watchedIn(config.tracker)) {
    try {
      const found = await (await openExternal(host, config, name)).ready(config.tracker);
      const view = await host.store.lastSeen();
      for (const issue of found.issues) {
        const id = (await runIdOfMoved(view, issue)) ?? (await runIdAt(view, issue.url ?? "")) ?? issue.id;
        // Of two new items with one id, the second gets its own once the first has a run.
        if (!issues.some((other) => other.id === id)) issues.push({ ...issue, id });
      }
      problems.push(...found.problems);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`${EXTERNAL_TRACKERS[name].title} was not read. ${error.message}`);
    }
  }
  return { issues, problems };
}

/** As `Tracker.whyWithdrawn`, but an external tracker that cannot be asked holds up no run. */
export async function whyWithdrawn(
  host: TrackerHost & Pick<Host, "log">,
  config: Config,
  run: IssueRef,
  options?: { needsLabel: boolean },
): Promise<string | null> {
  try {
    return await (await trackerOf(host, config, run.issue_id)).whyWithdrawn(run, config.tracker, options);
  } catch (error) {
    if (!(error instanceof Failure) || externalOf(run.issue_id) === null) throw error;
    host.log.warn(`${run.issue_id} went on without a look at its item. ${error.message}`);
    return null;
  }
}
