import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, extname, join, relative, resolve } from "node:path";
import { Failure } from "../../base/failure.js";
import { translateDaemonKeys } from "../../config/daemon.js";
import { readDocument } from "../../config/document.js";
import { CONFIG_PATH } from "../../config/parse.js";
import { valueAt } from "../../config/tree.js";
import { convertConfig, type ConfigFile } from "./config.js";
import { decodeFile, readIfThere, unreadableFile } from "./files.js";
import { readRuns } from "./json-runs.js";
import type { Daemon, Table } from "./old-run.js";
import { databaseImage, isSqlite } from "./sqlite-file.js";
import { readTables } from "./sqlite.js";

type StateFile = { kind: Daemon; path: string; tables: Table[] };

async function sqliteFile(source: Buffer | string, path: string): Promise<StateFile> {
  return { kind: "sqlite", path, tables: await readTables(source, path) };
}

/** A database is recognised by its first bytes, and any other file by its extension. */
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
export const displayPath = (path: string) => relative(".", path);

async function isDaemonConfig(path: string): Promise<boolean> {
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

/**
 * Reads the named files. If no state file is named, looks where the daemon's config says its state is. If no file is
 * named at all, also looks at the config in use and in the daemons' default places.
 */
export async function readLegacyFiles(named: string[], root: string, configInUse?: string): Promise<LegacyFiles> {
  const files = await readEach(named);
  const inUse = configInUse ?? displayPath(join(root, CONFIG_PATH));
  const looksInUse = named.length === 0 || (configInUse !== undefined && files.every(({ kind }) => kind !== "config"));
  if (looksInUse && (await isDaemonConfig(inUse))) files.push(await readLegacyFile(inUse));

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
    files.push(...(await readEach([...found, ...usual].map(displayPath))));
  }
  if (files.length === 0) {
    const example = "harness migrate old/harness.db old/config.yaml";
    throw new Failure("config", `There is no ${USUAL_STATE.join(" or ")} in ${root}. Name the files: ${example}`);
  }
  return { config, state: files.filter((file) => file.kind !== "config"), notes };
}
