import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { lstat, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { ToolError } from "./tool.js";
import type { Location } from "./workspace-path.js";

const BOM = "\uFEFF";
const REPLACEMENT = "\uFFFD";
const LITTLE_ENDIAN = "fffe";
const BIG_ENDIAN = "feff";
const NOT_ASCII = /[^\0-\x7f]/gu;

const MAX_MEGABYTES = 10;
/** Git looks this far for a NUL before it treats a file as text. */
const SNIFFED_BYTES = 8000;

/** The file as UTF-8, or as it is stored when its encoding is unknown. */
export async function readTextFile(file: Location, stored?: Buffer): Promise<Buffer> {
  const content = fromStored(stored ?? (await readStored(file)));
  if (!isBinary(content)) return content;
  const message = `${file.relative} is binary, or UTF-16 with no byte order mark. Use a command that understands it.`;
  throw new ToolError("INVALID_INPUT", message);
}

/**
 * Writes in place, so that the mode bits stay, and in the file's own encoding.
 * A string replaces the whole file; a buffer is an edit of what `readTextFile` gave.
 */
export async function writeTextFile(file: Location, content: string | Buffer): Promise<void> {
  const stored = existsSync(file.absolute) ? await readStored(file) : Buffer.alloc(0);
  const before = fromStored(stored);
  if (typeof content === "string" && (!isUtf8(before) || isBinary(before))) {
    throw notUtf8(file.relative, "rewriting it would lose characters or change the encoding");
  }
  const bytes = toStored(Buffer.from(content), stored);
  await mkdir(dirname(file.absolute), { recursive: true });
  await writeFile(file.absolute, bytes);
}

const isBinary = (content: Buffer) => content.subarray(0, SNIFFED_BYTES).includes(0);

export async function readStored(file: Location): Promise<Buffer> {
  const stats = await lstat(file.absolute);
  // Opening a FIFO would block for ever.
  if (!stats.isFile()) {
    const kind = stats.isDirectory() ? "a folder" : "not a regular file";
    throw new ToolError("INVALID_INPUT", `${file.relative} is ${kind}. Name a file.`);
  }
  if (stats.size <= MAX_MEGABYTES * 2 ** 20) return readFile(file.absolute);
  const message = `${file.relative} is over ${MAX_MEGABYTES} MB. Use search or a command on the part that you need.`;
  throw new ToolError("INVALID_INPUT", message);
}

const markOf = (bytes: Buffer) => bytes.toString("hex", 0, 2);

/** Converts UTF-16 with a byte order mark to UTF-8. Other encodings cannot be detected, so their bytes are kept. */
function fromStored(stored: Buffer): Buffer {
  const mark = markOf(stored);
  if (![LITTLE_ENDIAN, BIG_ENDIAN].includes(mark) || stored.length % 2 === 1) return stored;
  const text = (mark === BIG_ENDIAN ? Buffer.from(stored).swap16() : stored).toString("utf16le");
  // Half a surrogate pair would be lost when the text is converted back.
  return /\p{Surrogate}/u.test(text) ? stored : Buffer.from(text);
}

/** The bytes that store `content` in the encoding of `stored`, with its byte order mark. */
function toStored(content: Buffer, stored: Buffer): Buffer {
  const before = fromStored(stored);
  if (content.includes(REPLACEMENT) && !before.includes(REPLACEMENT)) {
    throw new ToolError(
      "INVALID_INPUT",
      `The text holds ${REPLACEMENT} (U+FFFD), which read_file shows for bytes that are not UTF-8. Writing it would ` +
        "destroy those characters. Leave them out of the edit, or copy them with a command. To mean U+FFFD, use an escape.",
    );
  }
  const hasBom = (bytes: Buffer) => bytes.toString("utf8", 0, Buffer.byteLength(BOM)) === BOM;
  const marked = hasBom(before) && !hasBom(content) ? Buffer.concat([Buffer.from(BOM), content]) : content;
  if (before === stored) return marked;
  const wide = Buffer.from(marked.toString(), "utf16le");
  return markOf(stored) === BIG_ENDIAN ? wide.swap16() : wide;
}

function notUtf8(path: string, danger: string): ToolError {
  return new ToolError(
    "INVALID_INPUT",
    `${path} is not UTF-8 text, and its encoding is unknown, so ${danger}. Nothing was written. Use edit_file with ASCII ` +
      "only, such as an escape. Or find out the encoding, and pipe the file through iconv, your change, and iconv back.",
  );
}

/** Refuses an edit to a file in an unknown encoding, unless it changes only ASCII. */
export function refuseMixing(path: string, edit: { old: string; new: string }, before: Buffer, after: Buffer): void {
  if (isUtf8(before)) return;
  const added = edit.new.match(NOT_ASCII)?.find((character) => !edit.old.includes(character));
  if (added) throw notUtf8(path, `writing ${added} would mix two encodings`);

  // In Shift-JIS, GBK and Big5, the second byte of a character can look like a letter or a backslash.
  const changedAt = before.findIndex((byte, index) => byte !== after[index]);
  const highBytes = changedAt - 1 - before.findLastIndex((byte, index) => index < changedAt && byte < 0x80);
  if (highBytes % 2 === 1 && before[changedAt]! >= 0x40) {
    throw notUtf8(path, `the first byte that this changes may be the second half of the character before it`);
  }
}
