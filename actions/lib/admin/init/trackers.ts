// What `init --tracker` adds to the config, and what it tells the user to do.
import { Document, isMap, isScalar, parseDocument, stringify } from "yaml";
import { Failure } from "../../base/failure.js";
import { shellWord } from "../../base/text.js";
import { trackerSection } from "../../config/trackers.js";
import type { ExternalName } from "../../run/names.js";
import { EXTERNAL_NAMES, EXTERNALS, itemAt } from "../../trackers/external/all.js";
import { wikiPageAt } from "../../trackers/iwiki/address.js";
import { cloudSiteOf } from "../../trackers/jira/address.js";
import { tapdAddress } from "../../trackers/tapd/address.js";
import { step, type SetupStep } from "./step.js";

const NAMES = [...EXTERNAL_NAMES, "iwiki"] as const;

interface Chosen {
  name: (typeof NAMES)[number];
  /** The item or page by which it was named. */
  url: URL | null;
  section: { api_url: string; token_env: string };
}

/** Undefined for the usual address, which Jira does not have. */
function apiUrlOf(name: Chosen["name"], url: URL | null): string | undefined {
  if (name === "tapd" && url?.hostname === "tapd.woa.com") return "https://apiv2.tapd.woa.com";
  if (name !== "jira") return undefined;
  if (url) return url.origin;
  throw new Failure("config", "Jira needs its site. Give --tracker the URL of one of its issues.");
}

/** A tracker, from its name or from the address of any of its items. */
function trackerAt(written: string): Chosen {
  const said = itemAt(written)?.tracker ?? (wikiPageAt(written) ? "iwiki" : written.toLowerCase());
  const name = NAMES.find((one) => one === said);
  if (name === undefined)
    throw new Failure(
      "config",
      `--tracker is "${written}". Give ${NAMES.join(", ")}, or the URL of an item or a page.`,
    );
  const url = URL.canParse(written) ? new URL(written) : null;
  const { api_url, token_env } = trackerSection.parse({ [name]: { api_url: apiUrlOf(name, url) } })[name]!;
  return { name, url, section: { api_url, token_env } };
}

export function chooseTrackers(written: string[]): Chosen[] {
  const all = written.map(trackerAt);
  return NAMES.flatMap((name) => all.findLast((one) => one.name === name) ?? []);
}

/** The `tracker` section of a new config. */
export const trackerYaml = (chosen: Chosen[]) =>
  stringify({ tracker: Object.fromEntries(chosen.map(({ name, section }) => [name, section])) });

/** A config's `tracker` section alone, with its comments. It is empty if there is none, or the config is no YAML. */
function trackerSectionIn(text: string): Document {
  const { contents, errors } = parseDocument(text);
  const pairs = errors.length === 0 && isMap(contents) ? contents.items : [];
  const pair = pairs.find(({ key }) => isScalar(key) && key.value === "tracker");
  return new Document(pair ? { tracker: isMap(pair.value) ? pair.value : {} } : {});
}

/** A second `tracker` key would make the config invalid, so a section that exists is printed whole, to be replaced. */
function configSteps(chosen: Chosen[], path: string, config: Document): SetupStep[] {
  const present = chosen.filter(({ name }) => config.hasIn(["tracker", name]));
  const steps = present.map(({ name }) => step(`${path} has tracker.${name} already. \`harness doctor\` checks it.`));
  if (present.length === chosen.length) return steps;
  const merged = config.clone();
  for (const one of chosen) if (!present.includes(one)) merged.setIn(["tracker", one.name], one.section);
  const lines = merged.toString({ lineWidth: 0, verifyAliasOrder: false }).trimEnd().split("\n");
  const text = config.has("tracker") ? `Replace the \`tracker\` section of ${path} with this:` : `Add this to ${path}:`;
  return [...steps, step(text, ...lines)];
}

function watchStep(name: ExternalName, url: URL | null, path: string): SetupStep {
  const sample = name === "tapd" ? "WORKSPACE_ID" : "KEY";
  const place =
    url && (name === "tapd" ? tapdAddress(url)?.workspace : EXTERNALS[name].addressOf(url)?.key.split("-")[0]);
  return step(
    `To have the label harness-ready start a run there too, add this under tracker.${name} in ${path}, and push it:`,
    `watch: ["${place ?? sample}"]`,
  );
}

/**
 * What to see to before the first run, and how to start that. `config.text` is the file as it was before `init`, and
 * null if `init` wrote it. `workflow` is the caller's file name.
 */
export function trackerSteps(chosen: Chosen[], config: { path: string; text: string | null }, workflow: string) {
  if (chosen.length === 0) return { advice: [], start: [] };
  const own = trackerSectionIn(config.text ?? "");
  const variables = chosen.map(({ name, section }) => {
    const set = own.getIn(["tracker", name, "token_env"]);
    return `${typeof set === "string" ? set : section.token_env}=…`;
  });
  const foreign = chosen.filter(({ name, section }) => name === "jira" && !cloudSiteOf(section.api_url));
  const advice = [
    ...foreign.map(({ section }) =>
      step(
        `Harness works only with Jira Cloud, not Server or Data Center, and ${section.api_url} is not on atlassian.net. ` +
          "Go on only if it leads to a Cloud site.",
      ),
    ),
    ...(config.text === null ? [] : configSteps(chosen, config.path, own)),
    step(
      `Put ${variables.join(" and ")} in this secret, a line each. docs/trackers.md says which token:`,
      "gh secret set HARNESS_SECRETS < FILE",
    ),
  ];

  const withItems = chosen.flatMap(({ name, url }) => (name === "iwiki" ? [] : { name, url }));
  if (withItems.length === 0) return { advice, start: [] };
  const target = shellWord(withItems.find(({ url }) => url)?.url?.href ?? "URL");
  const start = [
    step(
      "Start a run from an item's URL, here or in Actions:",
      `harness run ${target}`,
      `gh workflow run ${shellWord(workflow)} -f issue=${target}`,
    ),
    ...withItems
      .filter(({ name }) => !own.hasIn(["tracker", name, "watch"]))
      .map(({ name, url }) => watchStep(name, url, config.path)),
  ];
  return { advice, start };
}
