import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, extname, join, relative, resolve } from "node:path";
import { Failure } from "../../base/failure.js";
import { translateDaemonKeys } from "../../config/daemon.js";
import { readDocument } from "../../config/document.js";
import { CONFIG_PATH } from "../../config/parse.js";
import { valueAt } from "../../config/tree.js";
import { convertConfig, type Conversion } from "./convert-config.js";
import { readRuns } from "./json-runs.js";
import { decodeFile, readIfThere, unreadableFile, type Daemon, type Table } from "./old-run.js";
import { databaseImage, isSqlite, readTables } from "./sqlite.js";

type StateFile = { kind: Daemon; path: string; tables: Table[] };
export type ConfigFile = { kind: "config"; path: string; conversion: Conversion };

async function sqliteFile(source: Buffer | string, path: string): Promise<StateFile> {
  return { kind: "sqlite", path, tables: await readTables(source, path) };
}

/** A database is known by its first bytes, and any other file by its name's ending. */
export async function readLegacyFile(path: string): Promise<StateFile | ConfigFile> {
  const bytes = await readIfThere(path);
  if (bytes === null) throw unreadableFile(path, "does not exist. Check the path.");
  if (bytes.length === 0) throw unreadableFile(path, "is empty. Is it the right file?");
  if (isSqlite(bytes)) return sqliteFile(await databaseImage(path), path);
  switch (extname(path).toLowerCase()) {
    case ".sql":
      return sqliteFile(decodeFile(bytes, path), path);
    case ".json":
    case ".jsonc":
      return { kind: "json", path, tables: [readRuns(decodeFile(bytes, path), path)] };
    case ".yml":
    case ".yaml":
      return { kind: "config", path, conversion: convertConfig(bytes, path) };
    default:
      throw unreadableFile(
        path,
        "is not a SQLite database, and does not end in .sql, .jsonc, .json, .yaml or .yml. Is it the right file?",
      );
  }
}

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
