import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { checkTool } from "./check.js";
import { dataTool } from "./data.js";
import { editFileTool } from "./edit-file.js";
import { fetchTool } from "./fetch.js";
import { installTool } from "./install.js";
import { noteTool } from "./note.js";
import { readFileTool } from "./read-file.js";
import { runTool } from "./run.js";
import { searchTool } from "./search.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";
import { writeFileTool } from "./write-file.js";

const MAKERS = new Map<string, (context: ToolContext) => Tool | null>([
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

/** Node's own messages name Harness's view of the path, which means nothing to the model. */
const FILE_ERRORS: Record<string, ConstructorParameters<typeof ToolError>> = {
  ENOENT: ["INVALID_INPUT", "No such file or folder. Find the right path with search, or read_file on a folder."],
  ENOTDIR: ["INVALID_INPUT", "A parent in this path is a file. Use another path."],
  ENAMETOOLONG: ["INVALID_INPUT", "The path is too long. Use a shorter one."],
  EACCES: ["DENIED", "The file's mode forbids this. Change the mode, or leave the file alone."],
  EROFS: ["DENIED", "The workspace is read-only. Leave the file alone."],
  ENOSPC: ["FATAL", "The disk is full. Stop and report it."],
};

/** The named tools, less those that the context cannot serve. */
export function createTools(names: string[], context: ToolContext): Tool[] {
  return [...new Set(names)].flatMap((name) => {
    const make = MAKERS.get(name);
    if (!make) {
      const known = [...MAKERS.keys()].join(", ");
      throw new Failure("config", `An agent's prompt names the unknown tool "${name}". Choose from: ${known}.`);
    }
    const tool = make(context);
    return tool ? [bounded(tool)] : [];
  });
}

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
