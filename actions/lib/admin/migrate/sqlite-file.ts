// Reads a SQLite file together with its write-ahead log: https://www.sqlite.org/fileformat2.html#the_write_ahead_log
// SQLite itself would write the log into the user's file, so the log's pages are applied to a copy in memory.
import { realpath } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { readIfThere, unreadableFile } from "./files.js";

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

/** The database with its log's committed transactions applied. Null when the log's header is damaged. */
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
    // A frame with another salt is from before the last checkpoint. A frame with a wrong checksum was cut short.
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
