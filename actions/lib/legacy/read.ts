import { extname } from "node:path";
import { convertConfig, type Conversion } from "../config/convert.js";
import { readRuns } from "./json-runs.js";
import { readIfThere, refusal, textOf, type Daemon, type Table } from "./source.js";
import { databaseImage, isSqlite } from "./sqlite-file.js";
import { readTables } from "./sqlite.js";

export type StateFile = { kind: Daemon; path: string; tables: Table[] };
export type ConfigFile = { kind: "config"; path: string; conversion: Conversion };

async function sqliteFile(source: Buffer | string, path: string): Promise<StateFile> {
  return { kind: "sqlite", path, tables: await readTables(source, path) };
}

/** A database is known by its first bytes, and any other file by its name's ending. */
export async function readLegacyFile(path: string): Promise<StateFile | ConfigFile> {
  const bytes = await readIfThere(path);
  if (bytes === null) throw refusal(path, "does not exist. Check the path.");
  if (bytes.length === 0) throw refusal(path, "is empty. Is it the right file?");
  if (isSqlite(bytes)) return sqliteFile(await databaseImage(path), path);
  switch (extname(path).toLowerCase()) {
    case ".sql":
      return sqliteFile(textOf(bytes, path), path);
    case ".json":
    case ".jsonc":
      return { kind: "json", path, tables: [readRuns(textOf(bytes, path), path)] };
    case ".yml":
    case ".yaml":
      return { kind: "config", path, conversion: convertConfig(bytes, path) };
    default:
      throw refusal(
        path,
        "is not a SQLite database, and does not end in .sql, .jsonc, .json, .yaml or .yml. Is it the right file?",
      );
  }
}
