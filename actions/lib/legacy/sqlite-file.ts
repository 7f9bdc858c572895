import { realpath } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { readIfThere, refusal } from "./source.js";
import { withLog } from "./wal.js";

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
    throw refusal(path, "changed while it was being read. Stop the daemon, then migrate.");
  if (journal?.toString("hex", 0, 8) === JOURNAL_MAGIC) {
    const remedy = "Stop the daemon. If its -journal file stays, copy both and open the copy once with sqlite3.";
    throw refusal(path, `is in the middle of a write. ${remedy}`);
  }
  const image = log ? withLog(database, log) : database;
  if (image === null)
    throw refusal(
      `${path}-wal`,
      "is damaged, and may hold the latest rows. Restore it, or move it away to go without.",
    );
  if (image.length < FORMAT.end) throw refusal(path, "is cut short. Restore it from a backup.");
  return image.fill(FORMAT.withoutLog, FORMAT.start, FORMAT.end);
}
