import { stringify } from "yaml";
import { Failure } from "../../base/failure.js";
import { trackerSection, tokenVariables } from "../../config/trackers.js";
import { EXTERNAL_NAMES, itemAt } from "../../trackers/external/all.js";
import { wikiPageAt } from "../../trackers/iwiki/address.js";

const NAMES: string[] = [...EXTERNAL_NAMES, "iwiki"];

/** A tracker's section, from its name or from the address of any of its items. Only Jira has no usual address. */
function sectionFor(written: string): [string, object] {
  const name = itemAt(written)?.tracker ?? (wikiPageAt(written) ? "iwiki" : written.toLowerCase());
  if (!NAMES.includes(name))
    throw new Failure(
      "config",
      `--tracker is "${written}". Give ${NAMES.join(", ")}, or the URL of an item or a page.`,
    );
  const site = URL.canParse(written) ? new URL(written) : null;
  if (name === "tapd" && site?.hostname === "tapd.woa.com") return [name, { api_url: "https://apiv2.tapd.woa.com" }];
  if (name !== "jira") return [name, {}];
  if (site) return [name, { api_url: site.origin }];
  throw new Failure("config", "Jira needs its site. Give --tracker the URL of one of its issues.");
}

/** The config's `tracker` section, with each tracker's address and variable spelt out, and those variables. */
export function trackerConfig(written: string[]): { yaml: string; variables: string[] } {
  const chosen = Object.fromEntries(written.map(sectionFor));
  const settings = trackerSection.parse(chosen);
  const sections = Object.entries(settings).flatMap(([name, section]) =>
    typeof section === "object" && "token_env" in section
      ? [[name, { api_url: section.api_url, token_env: section.token_env }] as const]
      : [],
  );
  return { yaml: stringify({ tracker: Object.fromEntries(sections) }), variables: tokenVariables(settings) };
}
