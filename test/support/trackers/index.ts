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
