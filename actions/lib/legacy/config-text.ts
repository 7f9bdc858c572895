import { stringify } from "yaml";
import type { Secrets } from "../base/secrets.js";
import type { Conversion } from "../config/convert.js";
import { masked } from "./masking.js";

/** The converted config as a file. What has no equivalent stays in sight as comments, less its secrets. */
export function configText({ settings, dropped }: Conversion, secrets: Secrets): string {
  const yaml = stringify(settings, { aliasDuplicateObjects: false, lineWidth: 0 });
  if (dropped.length === 0) return yaml;
  const leftovers = Object.fromEntries(dropped.map(({ key, value }) => [key, masked(value, key)]));
  const comments = stringify(secrets.redactAll(leftovers), { lineWidth: 0 }).replace(/^(?=.)/gm, "# ");
  return `${yaml}\n# The earlier daemon's settings that have no equivalent:\n${comments}`;
}
