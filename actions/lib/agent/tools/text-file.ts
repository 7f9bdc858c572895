import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { lstat, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fromStored, notUtf8, toStored } from "./encoding.js";
import { ToolError } from "./tool.js";
import type { Location } from "./workspace-path.js";

const MAX_MEGABYTES = 10;
/** As far as git looks for a NUL before it calls a file text. */
const SNIFFED_BYTES = 8000;

/** The file as UTF-8, or as it is stored when its encoding is unknown. */
export async function readTextFile(file: Location): Promise<Buffer> {
  const content = fromStored(await readStored(file));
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

async function readStored(file: Location): Promise<Buffer> {
  if ((await sizeOfRegularFile(file)) <= MAX_MEGABYTES * 2 ** 20) return readFile(file.absolute);
  const message = `${file.relative} is over ${MAX_MEGABYTES} MB. Use search or a command on the part that you need.`;
  throw new ToolError("INVALID_INPUT", message);
}

/** Opening a FIFO would wait for ever. */
async function sizeOfRegularFile(file: Location): Promise<number> {
  const stats = await lstat(file.absolute);
  if (stats.isFile()) return stats.size;
  const kind = stats.isDirectory() ? "a folder" : "not a regular file";
  throw new ToolError("INVALID_INPUT", `${file.relative} is ${kind}. Name a file.`);
}
