import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { recordWrites } from "./left-out.js";
import { writeTextFile } from "./text-file.js";
import { ToolError, type Tool, type ToolContext } from "./tool.js";
import { isGitName, locate, type Location } from "./workspace-path.js";

const schema = z.object({ path: z.string(), content: z.string().optional(), delete: z.boolean().optional() });

export function writeFileTool(context: ToolContext): Tool<z.infer<typeof schema>> {
  return {
    name: "write_file",
    description: "Write a whole file, or delete a file or folder.",
    schema,
    async run({ path, content, delete: deletes = false }) {
      const file = await locate(context.workbench, path, { followLast: !deletes });
      if (deletes && !content) await remove(file);
      else if (!deletes && content !== undefined) await writeTextFile(file, content);
      else throw new ToolError("INVALID_INPUT", "Give either content or delete: true.");
      return `${deletes ? "Deleted" : "Wrote"} ${file.relative}.${await recordWrites(context, [file.relative])}`;
    },
  };
}

async function remove({ absolute, relative }: Location): Promise<void> {
  const isFolder = (await lstat(absolute)).isDirectory();
  if (relative === "." || (isFolder && (await holdsGit(absolute)))) {
    throw new ToolError("DENIED", `${relative} holds a git repository. Delete the files in it that must go.`);
  }
  await rm(absolute, { recursive: true });
}

async function holdsGit(folder: string): Promise<boolean> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (isGitName(entry.name) || (entry.isDirectory() && (await holdsGit(join(folder, entry.name))))) return true;
  }
  return false;
}
