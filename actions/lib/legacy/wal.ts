// SQLite's write-ahead log: https://www.sqlite.org/fileformat2.html#the_write_ahead_log
// SQLite itself would fold the log into the user's file, so its pages are laid over a copy in memory.

const HEADER = 32;
const FRAME_HEADER = 24;
const MAGIC = { little: 0x377f0682, big: 0x377f0683 };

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
export function withLog(database: Buffer, log: Buffer): Buffer | null {
  if (log.length <= HEADER) return database;
  const [magic, pageSize] = [log.readUInt32BE(0), log.readUInt32BE(8)];
  const isBigEndian = magic === MAGIC.big;
  let sum = checksum(log.subarray(0, 24), [0, 0], isBigEndian);
  if ((!isBigEndian && magic !== MAGIC.little) || !isStoredAt(log, 24, sum)) return null;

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
