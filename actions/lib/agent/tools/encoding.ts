import { isUtf8 } from "node:buffer";
import { ToolError } from "./tool.js";

const BOM = "\uFEFF";
const REPLACEMENT = "\uFFFD";
const LITTLE_ENDIAN = "fffe";
const BIG_ENDIAN = "feff";
const NOT_ASCII = /[^\0-\x7f]/gu;

const markOf = (bytes: Buffer) => bytes.toString("hex", 0, 2);

/** UTF-16 with a byte order mark becomes UTF-8. No other encoding says which it is, so its bytes stay as they are. */
export function fromStored(stored: Buffer): Buffer {
  const mark = markOf(stored);
  if (![LITTLE_ENDIAN, BIG_ENDIAN].includes(mark) || stored.length % 2 === 1) return stored;
  const text = (mark === BIG_ENDIAN ? Buffer.from(stored).swap16() : stored).toString("utf16le");
  // Half a surrogate pair would not survive the way back.
  return /\p{Surrogate}/u.test(text) ? stored : Buffer.from(text);
}

/** The bytes that store `content` in the encoding of `stored`, with its byte order mark. */
export function toStored(content: Buffer, stored: Buffer): Buffer {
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

export function notUtf8(path: string, danger: string): ToolError {
  return new ToolError(
    "INVALID_INPUT",
    `${path} is not UTF-8 text, and its encoding is unknown, so ${danger}. Nothing was written. Use edit_file with ASCII ` +
      "only, such as an escape. Or find out the encoding, and pipe the file through iconv, your change, and iconv back.",
  );
}

/** An edit to a file in an unknown encoding is safe when it changes ASCII alone. */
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
