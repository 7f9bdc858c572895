import { lstat, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import { isWorkflowFile, WORKFLOWS_DIR } from "../doctor/callers.js";

/** A checkout's workflows by path, whether or not they are committed. */
export async function workflowsIn(root: string): Promise<Map<string, string>> {
  const names = await readdir(join(root, WORKFLOWS_DIR)).catch(() => []);
  const paths = names.map((name) => `${WORKFLOWS_DIR}/${name}`).filter(isWorkflowFile);
  const read = (path: string) => readFile(join(root, path), "utf8").catch(() => "");
  return new Map(await Promise.all(paths.map(async (path) => [path, await read(path)] as const)));
}

export interface Written {
  path: string;
  written: boolean;
}

/** Writes the file, unless it or another that does its job exists. */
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
