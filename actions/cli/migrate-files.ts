import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { Failure } from "../lib/base/failure.js";
import { translateDaemonKeys } from "../lib/config/daemon.js";
import { readDocument } from "../lib/config/document.js";
import { CONFIG_PATH } from "../lib/config/parse.js";
import { valueAt } from "../lib/config/tree.js";
import { readLegacyFile, type ConfigFile, type StateFile } from "../lib/legacy/read.js";

const USUAL_STATE = ["harness.db", "state/runs.jsonc"];

export interface LegacyFiles {
  config: ConfigFile | null;
  state: StateFile[];
  notes: string[];
}

/** A path as someone in this folder would type it. */
export const shown = (path: string) => relative(".", path);

async function isDaemons(path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const { renamed, dropped, values } = translateDaemonKeys(readDocument(await readFile(path), path));
  return renamed.length + dropped.length > 0 || Boolean(valueAt(values, ["server", "db_path"]));
}

async function readEach(paths: string[]): Promise<(ConfigFile | StateFile)[]> {
  const files = new Map<string, ConfigFile | StateFile>();
  for (const path of paths) {
    const file = await readLegacyFile(path);
    if (!files.has(realpathSync(path))) files.set(realpathSync(path), file);
  }
  return [...files.values()];
}

/** The named files. What is not named is sought where the config in use, or else the daemons' defaults, put it. */
export async function readLegacyFiles(named: string[], root: string, configInUse?: string): Promise<LegacyFiles> {
  const files = await readEach(named);
  const inUse = configInUse ?? shown(join(root, CONFIG_PATH));
  const looksInUse = named.length === 0 || (configInUse !== undefined && files.every(({ kind }) => kind !== "config"));
  if (looksInUse && (await isDaemons(inUse))) files.push(await readLegacyFile(inUse));

  const [config = null, second] = files.filter((file) => file.kind === "config");
  if (second) throw new Failure("config", `${config?.path} and ${second.path} are both configs. Name the later one.`);

  const notes: string[] = [];
  if (files.every(({ kind }) => kind === "config")) {
    const stated = config?.conversion.statePath;
    const places = config && stated ? [dirname(config.path), root].map((folder) => resolve(folder, stated)) : [];
    const found = places.filter(existsSync).slice(0, 1);
    if (stated && found.length === 0)
      notes.push(`server.db_path names ${stated}, which is not there. Name the file to import it.`);
    const usual = named.length === 0 ? USUAL_STATE.map((path) => join(root, path)).filter(existsSync) : [];
    files.push(...(await readEach([...found, ...usual].map(shown))));
  }
  if (files.length === 0) {
    const example = "harness migrate old/harness.db old/config.yaml";
    throw new Failure("config", `There is no ${USUAL_STATE.join(" or ")} in ${root}. Name the files: ${example}`);
  }
  return { config, state: files.filter((file) => file.kind !== "config"), notes };
}
