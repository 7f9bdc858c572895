import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { checkTool, installTool, runTool, searchTool } from "./commands.js";
import { dataTool } from "./data.js";
import { fetchTool } from "./fetch.js";
import { editFileTool, readFileTool, writeFileTool } from "./files.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";

const TOOLS = new Map<string, (context: ToolContext) => Tool | null>([
  ["read_file", readFileTool],
  ["write_file", writeFileTool],
  ["edit_file", editFileTool],
  ["search", searchTool],
  ["run", runTool],
  ["data", dataTool],
  ["check", checkTool],
  ["note", noteTool],
  ["fetch", fetchTool],
  ["install", installTool],
]);

const FILE_TOOLS = ["read_file", "write_file", "edit_file", "search", "data"];

/** Node's own messages give the path outside the sandbox, which means nothing to the model. */
const FILE_ERRORS: Record<string, ConstructorParameters<typeof ToolError>> = {
  ENOENT: ["INVALID_INPUT", "No such file or folder. Find the right path with search, or read_file on a folder."],
  ENOTDIR: ["INVALID_INPUT", "A parent in this path is a file. Use another path."],
  ENAMETOOLONG: ["INVALID_INPUT", "The path is too long. Use a shorter one."],
  EACCES: ["DENIED", "The file's mode forbids this. Change the mode, or leave the file alone."],
  EROFS: ["DENIED", "The workspace is read-only. Leave the file alone."],
};

/** The named tools, except those that cannot work in this context, such as `fetch` with no hosts. */
export function createTools(names: string[], context: ToolContext): Tool[] {
  return [...new Set(names)].flatMap((name) => {
    const make = TOOLS.get(name);
    if (!make) {
      const known = [...TOOLS.keys()].join(", ");
      throw new Failure("config", `An agent's prompt names the unknown tool "${name}". Choose from: ${known}.`);
    }
    const tool = make(context);
    return tool ? [bounded(tool)] : [];
  });
}

/** Limits the length of a tool's results and errors, and turns file system errors into advice for the model. */
export function bounded(tool: Tool): Tool {
  return {
    ...tool,
    async run(args) {
      try {
        return clip(await tool.run(args), MAX_OUTPUT);
      } catch (error) {
        if (error instanceof ToolError) throw new ToolError(error.code, clip(error.message, MAX_OUTPUT));
        const fileError = FILE_TOOLS.includes(tool.name) && FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ""];
        throw fileError ? new ToolError(...fileError) : error;
      }
    },
  };
}

const MAX_NOTE = 2000;

const noteSchema = z.object({ text: z.string(), open: z.boolean().optional() });

function noteTool({ onNote }: ToolContext): Tool<z.infer<typeof noteSchema>> {
  return {
    name: "note",
    description:
      "Record a decision, or with `open` an open point. Notes outlast a shortened conversation, and reach later rounds.",
    schema: noteSchema,
    run({ text, open = false }) {
      if (text.trim() === "" || text.length > MAX_NOTE) {
        return Promise.reject(new ToolError("INVALID_INPUT", `Write a note of 1 to ${MAX_NOTE} characters.`));
      }
      onNote(text, open);
      return Promise.resolve("Noted.");
    },
  };
}
