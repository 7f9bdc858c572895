import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { Failure, messageOf } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { configSchema } from "../../config/schema.js";
import type { Conversion } from "./convert-config.js";
import { readIfThere } from "./old-run.js";
import type { ConfigFile } from "./read.js";
import { masked } from "./rows.js";

/** The converted config as a file. What has no equivalent stays in sight as comments, less its secrets. */
export function configText({ settings, dropped }: Conversion, secrets: Secrets): string {
  const yaml = stringify(settings, { aliasDuplicateObjects: false, lineWidth: 0 });
  if (dropped.length === 0) return yaml;
  const leftovers = Object.fromEntries(dropped.map(({ key, value }) => [key, masked(value, key)]));
  const comments = stringify(secrets.redactAll(leftovers), { lineWidth: 0 }).replace(/^(?=.)/gm, "# ");
  return `${yaml}\n# The earlier daemon's settings that have no equivalent:\n${comments}`;
}

export interface ConfigReport {
  source: string;
  path: string;
  /** `left`: another file is at `path`, and is never overwritten. */
  action: "written" | "unchanged" | "left";
  text: string;
  renamed: { from: string; to: string }[];
  no_equivalent: { key: string; reason: string }[];
  notes: string[];
}

function notesOn({ conversion: { config, settings, caveats } }: ConfigFile, secrets: Secrets): string[] {
  const { labels } = config.tracker.github;
  const notes = [...caveats];
  if (!isDeepStrictEqual(labels, configSchema.parse({}).tracker.github.labels))
    notes.push(`Runs start on the label ${labels.join(" or ")}. Check that your workflow's \`if\` names it.`);
  if (!isDeepStrictEqual(secrets.redactAll(masked(settings)), settings))
    notes.push("The converted config has a value that looks like a secret. Take it out before you commit the file.");
  return notes;
}

export async function planConfig(file: ConfigFile, path: string, secrets: Secrets): Promise<ConfigReport> {
  const { renamed, dropped } = file.conversion;
  const text = configText(file.conversion, secrets);
  const present = (await readIfThere(path))?.toString().replaceAll("\r\n", "\n");
  return {
    source: file.path,
    path,
    action: present === undefined ? "written" : present === text ? "unchanged" : "left",
    text,
    renamed,
    no_equivalent: dropped.map(({ key, reason }) => ({ key, reason })),
    notes: notesOn(file, secrets),
  };
}

export async function writeConfig({ path, text }: ConfigReport): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: "wx" });
  } catch (error) {
    throw new Failure("config", `Could not write ${path}: ${messageOf(error)}. Name another place with --out.`);
  }
}
