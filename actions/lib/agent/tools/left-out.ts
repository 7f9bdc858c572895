import { lstat } from "node:fs/promises";
import type { LeftOut, Workbench } from "../../workspace/workbench.js";
import type { ToolContext } from "./tool.js";
import { locate } from "./workspace-path.js";

/** Takes paths as a model wrote them. Those that name nothing in the workspace are passed over. */
export async function leftOutAmong(workbench: Workbench, paths: string[]): Promise<LeftOut[]> {
  const found = await Promise.allSettled(
    paths.map(async (path) => {
      const { absolute, relative } = await locate(workbench, path, { followLast: false });
      await lstat(absolute);
      return relative;
    }),
  );
  const existing = found.flatMap((one) => (one.status === "fulfilled" && one.value !== "." ? [one.value] : []));
  return existing.length > 0 ? workbench.leftOut([...new Set(existing)]) : [];
}

export function leftOutWarning({ path, reason, advice }: LeftOut): string {
  return `Warning: ${path} will not be committed, and no check will see it, because ${reason}. ${advice}`;
}

/** Records that the agent wrote these files. Gives a line of warning for each that will not be committed. */
export async function recordWrites({ workbench, onWrite }: ToolContext, paths: string[]): Promise<string> {
  for (const path of paths) onWrite(path);
  return (await leftOutAmong(workbench, paths)).map((file) => `\n${leftOutWarning(file)}`).join("");
}
