import { lstat, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";

export interface Written {
  path: string;
  written: boolean;
}

/** Writes the file, unless it exists or one of `others`, which do the same job, exists. */
export async function writeUnlessPresent(root: string, path: string, text: string, others: string[]): Promise<Written> {
  for (const present of [...others, path]) {
    if (await lstat(join(root, present)).catch(() => null)) return { path: present, written: false };
  }
  try {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { flag: "wx" });
    return { path, written: true };
  } catch (error) {
    throw new Failure(
      "config",
      `Could not write ${path}: ${messageOf(error)}. Mend that, and run \`harness init\` again.`,
    );
  }
}
