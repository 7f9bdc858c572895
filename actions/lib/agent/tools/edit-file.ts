import { z } from "zod";
import { applyEdit } from "./edit/apply-edit.js";
import { refuseMixing } from "./encoding.js";
import { recordWrites } from "./left-out.js";
import { readTextFile, writeTextFile } from "./text-file.js";
import { ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate } from "./workspace-path.js";

const schema = z.object({ path: z.string(), old: z.string(), new: z.string() });

export function editFileTool(context: ToolContext): Tool<z.infer<typeof schema>> {
  const { workbench, check } = context;
  return {
    name: "edit_file",
    description: "Replace old (exact text, found once, no line numbers) with new.",
    schema,
    async run(args) {
      const file = await locate(workbench, args.path);
      const before = await readTextFile(file);
      const after = applyEdit(before, args.old, args.new);
      if (after.equals(before)) throw new ToolError("INVALID_INPUT", "This changes nothing. Make new differ from old.");
      refuseMixing(file.relative, args, before, after);
      await writeTextFile(file, after);
      const warning = await recordWrites(context, [file.relative]);
      return `Edited ${file.relative}.${warning || (check ? " When the change is complete, call check." : "")}`;
    },
  };
}
