import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { Failure, messageOf } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import { caveatsOn, translateDaemonKeys, whyDropped } from "../../config/daemon.js";
import { readDocument } from "../../config/document.js";
import { adviceOnUnknown, nameOf, type Path } from "../../config/keys.js";
import { checkConfig, ignoredKeys } from "../../config/parse.js";
import { configSchema, type Config } from "../../config/schema.js";
import { isMap, valueAt, withoutKey } from "../../config/tree.js";
import { readIfThere } from "./files.js";
import { masked } from "./rows.js";

interface Conversion {
  /** What the new file sets. */
  settings: unknown;
  config: Config;
  renamed: { from: string; to: string }[];
  dropped: { key: string; value: unknown; reason: string }[];
  caveats: string[];
  /** Where the daemon kept its state. */
  statePath: string | undefined;
}

export type ConfigFile = { kind: "config"; path: string; conversion: Conversion };

function unknownKeys(values: unknown): Path[] {
  const issues = configSchema.safeParse(values).error?.issues ?? [];
  return issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [],
  );
}

function whyUnknown(path: Path): string {
  const advice = adviceOnUnknown(path.slice(0, -1), String(path.at(-1)));
  const isHelp = /^(Keep|Did you mean)/.test(advice);
  return `${whyDropped(path)}.${isHelp ? ` ${advice}` : ""}`;
}

/** Converts either daemon's config to Harness's keys. An unknown key is dropped here, whereas loading refuses it. */
export function convertConfig(bytes: Uint8Array, fileName: string): Conversion {
  const document = readDocument(bytes, fileName);
  const translation = translateDaemonKeys(document);
  const unknown = unknownKeys(translation.values);
  const values = unknown.reduce(withoutKey, translation.values);
  if (!isMap(values) || Object.keys(values).length === 0) {
    const expected = "which has sections such as `server:`, `agents:` and `watch:`";
    throw new Failure("config", `${fileName} is not a daemon's config, ${expected}. Is it the right file?`);
  }

  const { config, input } = checkConfig(document, { ...translation, values }, fileName);
  const ignored = ignoredKeys(config);
  const dropped = [
    ...translation.dropped.map((path): [Path, string] => [path, `${whyDropped(path)}.`]),
    ...unknown.map((path): [Path, string] => [path, whyUnknown(path)]),
    ...ignored,
  ];
  return {
    settings: ignored.map(([path]) => path).reduce(withoutKey, input),
    config,
    renamed: translation.renamed.map(({ from, to }) => ({ from: nameOf(from), to: nameOf(to) })),
    dropped: dropped.map(([path, reason]) => ({ key: nameOf(path), value: valueAt(document.values, path), reason })),
    caveats: translation.renamed.flatMap(({ from }) => caveatsOn(from)),
    statePath: config.server.db_path,
  };
}

/** The text of the new config file. Settings with no equivalent follow as comments, with their secrets masked. */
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
