import load, { type Database, type Value } from "sql.js/dist/sql-wasm-inline.js";
import { Failure, messageOf } from "../base/failure.js";
import { refusal, type Table } from "./source.js";

const OWN_TABLES = String.raw`SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`;

/** What JSON cannot hold as a number or as text is kept without loss all the same. */
function asJson(value: Value | undefined): unknown {
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString("base64") };
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function select(database: Database, query: string): Record<string, unknown>[] {
  const [{ columns, values } = { columns: [], values: [] }] = database.exec(query, null, { useBigInt: true });
  return values.map((row) => Object.fromEntries(columns.map((name, index) => [name, asJson(row[index])])));
}

function tablesOf(database: Database, path: string): Table[] {
  const finding = select(database, "PRAGMA quick_check(1)")[0]?.quick_check;
  if (finding !== "ok") throw new Error(String(finding).replaceAll("\n", " "));
  const columns = select(database, "PRAGMA table_info(tasks)").map(({ name }) => name);
  if (!columns.includes("id") || !columns.includes("status"))
    throw refusal(path, "has no table `tasks` with the columns `id` and `status`. Is it the daemon's database?");
  return select(database, OWN_TABLES)
    .map(({ name }) => String(name))
    .map((name) => ({
      daemon: "sqlite",
      name,
      rows: select(database, `SELECT * FROM "${name.replaceAll('"', '""')}"`),
    }));
}

/** Every table of a database, given as its bytes or as the SQL that builds it. SQLite sees memory only, never the disk. */
export async function readTables(source: Buffer | string, path: string): Promise<Table[]> {
  const isDump = typeof source === "string";
  const database = new (await load()).Database(isDump ? undefined : source);
  try {
    if (isDump) database.run(source);
    return tablesOf(database, path);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const remedy = isDump ? "Make the dump again with sqlite3's .dump." : "Restore it, or try sqlite3's .recover.";
    throw refusal(path, `cannot be read by SQLite: ${messageOf(error)}. ${remedy}`);
  } finally {
    database.close();
  }
}
