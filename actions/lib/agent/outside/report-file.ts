import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { reportSchema, type Report } from "../../run/protocol.js";
import { reportFileSchema } from "./messages.js";
import { requireVersion } from "./version.js";

const MAX_BYTES = 2 ** 20;
const LONGEST_COMPLAINT = 2000;
const versioned = z.object({ protocol_version: z.number() });

/** The program chose what is at the path: a link could lead to the host's files, and a pipe would never open. */
async function readJson(path: string): Promise<unknown> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    if (!(await file.stat()).isFile()) throw new Error("it is not a regular file");
    const bytes = await buffer(file.createReadStream({ end: MAX_BYTES }));
    if (bytes.length > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    return JSON.parse(new TextDecoder().decode(bytes));
  } finally {
    await file.close();
  }
}

/** The report, or what the program did wrong. A report of another version throws. */
export async function readReport(path: string): Promise<{ report: Report } | { fault: string }> {
  let data: unknown;
  try {
    data = await readJson(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return { fault: "wrote no report to $HARNESS_REPORT" };
    return { fault: `wrote a report that cannot be read (${code === "ELOOP" ? "it is a link" : messageOf(error)})` };
  }
  const version = versioned.safeParse(data).data?.protocol_version;
  if (version !== undefined) requireVersion(version);
  const parsed = reportFileSchema.safeParse(data);
  if (parsed.success) return { report: reportSchema.parse(parsed.data) };
  return { fault: `wrote an invalid report (${clip(z.prettifyError(parsed.error), LONGEST_COMPLAINT)})` };
}
