import { existsSync } from "node:fs";
import { lstat, mkdir, open, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { ToolError } from "./tool.js";
import type { Location } from "./workspace-path.js";

const MAX_MEGABYTES = 10;
/** As far as git looks for a NUL before it calls a file text. */
const SNIFFED_BYTES = 8000;

export async function readTextFile(file: Location): Promise<Buffer> {
  if ((await sizeOfRegularFile(file)) > MAX_MEGABYTES * 2 ** 20) {
    const message = `${file.relative} is over ${MAX_MEGABYTES} MB. Use search or a command on the part that you need.`;
    throw new ToolError("INVALID_INPUT", message);
  }
  const handle = await open(file.absolute);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(SNIFFED_BYTES), 0, SNIFFED_BYTES, 0);
    if (buffer.subarray(0, bytesRead).includes(0)) {
      throw new ToolError("INVALID_INPUT", `${file.relative} is binary or UTF-16. Use a command that understands it.`);
    }
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}

/** Writes in place, so that the mode bits stay. */
export async function writeTextFile(file: Location, content: string | Buffer): Promise<void> {
  if (existsSync(file.absolute)) await sizeOfRegularFile(file);
  await mkdir(dirname(file.absolute), { recursive: true });
  await writeFile(file.absolute, content);
}

/** Opening a FIFO would wait for ever. */
async function sizeOfRegularFile(file: Location): Promise<number> {
  const stats = await lstat(file.absolute);
  if (stats.isFile()) return stats.size;
  const kind = stats.isDirectory() ? "a folder" : "not a regular file";
  throw new ToolError("INVALID_INPUT", `${file.relative} is ${kind}. Name a file.`);
}
