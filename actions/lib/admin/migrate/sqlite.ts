import { realpath } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import load, { type Database, type Value } from "sql.js/dist/sql-wasm-inline.js";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import {
  count,
  githubIssueOf,
  readIfThere,
  text,
  unreadableFile,
  unreadTime,
  urlParts,
  type NoRun,
  type OldRun,
  type Table,
  type Times,
} from "./old-run.js";

// SQLite's write-ahead log: https://www.sqlite.org/fileformat2.html#the_write_ahead_log
// SQLite itself would fold the log into the user's file, so its pages are laid over a copy in memory.

const HEADER = 32;
const FRAME_HEADER = 24;
const WAL_MAGIC = { little: 0x377f0682, big: 0x377f0683 };

type Checksum = readonly [number, number];

function checksum(bytes: Buffer, [first, second]: Checksum, isBigEndian: boolean): Checksum {
  const word = (offset: number) => (isBigEndian ? bytes.readUInt32BE(offset) : bytes.readUInt32LE(offset));
  for (let offset = 0; offset + 8 <= bytes.length; offset += 8) {
    first = (first + word(offset) + second) >>> 0;
    second = (second + word(offset + 4) + first) >>> 0;
  }
  return [first, second];
}

const isStoredAt = (bytes: Buffer, offset: number, [first, second]: Checksum) =>
  bytes.readUInt32BE(offset) === first && bytes.readUInt32BE(offset + 4) === second;

/** The database with each committed transaction of its log. Null when the log's header is damaged. */
function withLog(database: Buffer, log: Buffer): Buffer | null {
  if (log.length <= HEADER) return database;
  const [magic, pageSize] = [log.readUInt32BE(0), log.readUInt32BE(8)];
  const isBigEndian = magic === WAL_MAGIC.big;
  let sum = checksum(log.subarray(0, 24), [0, 0], isBigEndian);
  if ((!isBigEndian && magic !== WAL_MAGIC.little) || !isStoredAt(log, 24, sum)) return null;

  const frames: Buffer[] = [];
  const frameSize = FRAME_HEADER + pageSize;
  for (let offset = HEADER; offset + frameSize <= log.length; offset += frameSize) {
    const frame = log.subarray(offset, offset + frameSize);
    sum = checksum(frame.subarray(FRAME_HEADER), checksum(frame.subarray(0, 8), sum, isBigEndian), isBigEndian);
    // Another salt marks a frame from before the last checkpoint, and a wrong sum one that was cut short.
    if (!frame.subarray(8, 16).equals(log.subarray(16, 24)) || !isStoredAt(frame, 16, sum)) break;
    frames.push(frame);
  }

  // Only the frame that commits a transaction states the size of the database.
  const pagesAfter = (frame: Buffer) => frame.readUInt32BE(4);
  const committed = frames.slice(0, frames.findLastIndex((frame) => pagesAfter(frame) > 0) + 1);
  const last = committed.at(-1);
  if (last === undefined) return database;
  const merged = Buffer.alloc(Math.min(pagesAfter(last) * pageSize, database.length + log.length));
  database.copy(merged);
  for (const frame of committed) frame.copy(merged, (frame.readUInt32BE(0) - 1) * pageSize, FRAME_HEADER);
  return merged;
}

const MAGIC = "SQLite format 3\0";
const JOURNAL_MAGIC = "d9d505f920a163d7";
/** The header's two bytes that say whether there is a log, and their value for "none". */
const FORMAT = { start: 18, end: 20, withoutLog: 1 };

export const isSqlite = (bytes: Buffer) => bytes.toString("latin1", 0, MAGIC.length) === MAGIC;

/** The database as its last commit left it, in one piece. No lock is taken and no file is made. */
export async function databaseImage(path: string): Promise<Buffer> {
  const real = await realpath(path);
  const read = () => Promise.all(["", "-wal", "-journal"].map((suffix) => readIfThere(real + suffix)));
  const files = await read();
  const [database, log, journal] = files;
  if (!database || !isDeepStrictEqual(files, await read()))
    throw unreadableFile(path, "changed while it was being read. Stop the daemon, then migrate.");
  if (journal?.toString("hex", 0, 8) === JOURNAL_MAGIC) {
    const remedy = "Stop the daemon. If its -journal file stays, copy both and open the copy once with sqlite3.";
    throw unreadableFile(path, `is in the middle of a write. ${remedy}`);
  }
  const image = log ? withLog(database, log) : database;
  if (image === null)
    throw unreadableFile(
      `${path}-wal`,
      "is damaged, and may hold the latest rows. Restore it, or move it away to go without.",
    );
  if (image.length < FORMAT.end) throw unreadableFile(path, "is cut short. Restore it from a backup.");
  return image.fill(FORMAT.withoutLog, FORMAT.start, FORMAT.end);
}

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
    throw unreadableFile(path, "has no table `tasks` with the columns `id` and `status`. Is it the daemon's database?");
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
    throw unreadableFile(path, `cannot be read by SQLite: ${messageOf(error)}. ${remedy}`);
  } finally {
    database.close();
  }
}

const taskSchema = z.object({
  id: z.coerce.string(),
  issue_url: text,
  status: text,
  block_reason: text,
  pr_number: count,
  retry_count: count,
  created_at: z.unknown().optional(),
  updated_at: z.unknown().optional(),
});

const ENDINGS = new Map<string, OldRun["ending"]>([
  ["done", "succeeded"],
  ["failed", "failed"],
]);

/** A row of the SQLite daemon's `tasks`. */
export function fromTask(row: unknown, times: Times): OldRun | NoRun {
  const task = taskSchema.parse(row);
  const issue = githubIssueOf(task.id);
  const place = urlParts(task.issue_url);
  // A Jira project may be called GH, so the address decides.
  if (issue === null || (task.issue_url !== "" && place?.number !== issue.number))
    return { reason: "It is not a GitHub issue, and Harness reads no other tracker." };

  const [startedAt, changedAt] = [times.read(task.created_at), times.read(task.updated_at)];
  return {
    ...issue,
    repo: place?.repo ?? null,
    status: task.status,
    ending: ENDINGS.get(task.status.trim().toLowerCase()) ?? null,
    startedAt,
    changedAt: changedAt ?? startedAt,
    fields: {
      issue_url: task.issue_url || null,
      branch: `harness/${task.id}`,
      attempt: task.retry_count + 1,
      error: task.block_reason || null,
      pr_url: place && task.pr_number > 0 ? `${place.repoUrl}/pull/${task.pr_number}` : null,
    },
    losses: [
      ...unreadTime("created_at", task.created_at, startedAt),
      ...unreadTime("updated_at", task.updated_at, changedAt),
    ],
  };
}
