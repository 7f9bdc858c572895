import { Secrets } from "../../../actions/lib/base/secrets.js";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { EXTERNALS } from "../../../actions/lib/trackers/external/all.js";
import { externalTracker } from "../../../actions/lib/trackers/external/tracker.js";

/** Harness's own connection to a stand-in, which watches the stand-in's one place. */
export async function connectTo(site, { token = Object.values(site.env)[0], ...own } = {}) {
  const section = { ...site.config, watch: [site.place], requests_per_minute: 100_000, ...own };
  const settings = configSchema.parse({ tracker: { [site.name]: section } }).tracker;
  const service = (await EXTERNALS[site.name].load())(settings[site.name], token);
  return { settings, service, tracker: externalTracker(site.name, service) };
}

/** The parts of a host that open a tracker. */
export const hostFor = ({ env }) => ({ machine: { env }, secrets: new Secrets() });

/** A config's `tracker` section. No test may wait for a minute's allowance. */
export const trackerConfig = (site, own = {}) => ({
  [site.name]: { ...site.config, requests_per_minute: 100_000, ...own },
});

/** The workflow's secrets, with the stand-ins' tokens in them. */
export function secretsFor(...sites) {
  const lines = sites.flatMap(({ env }) => Object.entries(env).map((pair) => pair.join("=")));
  return { HARNESS_SECRETS: lines.join("\n") };
}

/** The headings of the comments of a run that meets no trouble. */
export const MILESTONES = ["analysed", "planned", "change written", "reviewed", "delivered"];

export async function headingsOn(site, url) {
  const isOurs = new RegExp(`Harness: (${[...MILESTONES, "fixed", "waiting", "failed", "cancelled"].join("|")})`);
  return (await site.comments(url)).flatMap(({ text }) => isOurs.exec(text)?.[1] ?? []);
}
