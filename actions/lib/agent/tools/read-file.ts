import { lstat, readdir } from "node:fs/promises";
import { z } from "zod";
import { readTextFile } from "./text-file.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";
import { isGitName, locate, type Location } from "./workspace-path.js";

/** Leaves room for the lines that say how to go on. */
const PAGE = MAX_OUTPUT - 300;

const schema = z.object({ path: z.string(), start_line: z.number().optional(), end_line: z.number().optional() });

export function readFileTool({ workbench }: ToolContext): Tool<z.infer<typeof schema>> {
  return {
    name: "read_file",
    description: "Read a file with line numbers, or list a folder.",
    schema,
    async run({ path, start_line = 1, end_line = 0 }) {
      const location = await locate(workbench, path);
      const isFolder = (await lstat(location.absolute)).isDirectory();
      const lines = isFolder ? await entriesOf(location) : await numberedLinesOf(location);
      if (lines.length === 0) return `${location.relative} is empty.`;
      const first = Math.max(1, Math.floor(start_line));
      const last = end_line > 0 ? Math.min(end_line, lines.length) : lines.length;
      if (first > last) {
        throw new ToolError("INVALID_INPUT", `Ask for a range within lines 1 to ${lines.length} of ${path}.`);
      }
      return pageOf(lines, first, last);
    },
  };
}

async function entriesOf(folder: Location): Promise<string[]> {
  const entries = await readdir(folder.absolute, { withFileTypes: true });
  return entries
    .filter((entry) => !isGitName(entry.name))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
}

async function numberedLinesOf(file: Location): Promise<string[]> {
  const lines = new TextDecoder().decode(await readTextFile(file)).split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, index) => `${index + 1}\t${line}`);
}

function pageOf(lines: string[], first: number, last: number): string {
  const shown: string[] = [];
  let length = 0;
  for (const line of lines.slice(first - 1, last)) {
    length += line.length + 1;
    if (length > PAGE && shown.length > 0) break;
    shown.push(line.length > PAGE ? cutLine(line) : line);
  }
  const next = first + shown.length;
  if (next <= lines.length) shown.push(`[${lines.length} lines in all. For more, use start_line: ${next}.]`);
  return shown.join("\n");
}

function cutLine(line: string): string {
  const head = line.slice(0, PAGE).replace(/[\uD800-\uDBFF]$/, "");
  return `${head}\n[This line has ${line.length - head.length} more characters. To see them, run cut -c.]`;
}
