import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { imageOf, isImage } from "../image-file.js";
import { applyEdit } from "./apply-edit.js";
import { readStored, readTextFile, refuseMixing, writeTextFile } from "./text-file.js";
import { MAX_OUTPUT, ToolError, type Tool, type ToolContext } from "./tool.js";
import { isGitName, locate, recordWrites, type Location } from "./workspace-path.js";

/** Leaves space for the line that says how to get the next page. */
const PAGE = MAX_OUTPUT - 300;

const readSchema = z.object({ path: z.string(), start_line: z.number().optional(), end_line: z.number().optional() });

export function readFileTool({ workbench, showImage }: ToolContext): Tool<z.infer<typeof readSchema>> {
  return {
    name: "read_file",
    description: `Read a file or a range of its lines, with line numbers, ${showImage ? "see an image, " : ""}or list a folder.`,
    schema: readSchema,
    async run({ path, start_line = 1, end_line = 0 }) {
      const location = await locate(workbench, path);
      const isFolder = (await lstat(location.absolute)).isDirectory();
      const stored = isFolder ? null : await readStored(location);
      if (stored && isImage(stored)) return show(location, stored, showImage);
      const lines = stored ? numberedLinesOf(await readTextFile(location, stored)) : await entriesOf(location);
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

function show({ relative }: Location, bytes: Buffer, showImage: ToolContext["showImage"]): string {
  const refusal = (why: string) =>
    new ToolError("INVALID_INPUT", `The image ${relative} was not read, because ${why}. Do not guess what it shows.`);
  if (!showImage) throw refusal("this model cannot see images");
  const image = imageOf(bytes);
  if (typeof image === "string") throw refusal(image);
  showImage(image);
  return `${relative} is an image, and is attached.`;
}

async function entriesOf(folder: Location): Promise<string[]> {
  const entries = await readdir(folder.absolute, { withFileTypes: true });
  return entries
    .filter((entry) => !isGitName(entry.name))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
}

function numberedLinesOf(text: Buffer): string[] {
  const lines = new TextDecoder().decode(text).split(/\r?\n/);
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

const writeSchema = z.object({ path: z.string(), content: z.string().optional(), delete: z.boolean().optional() });

export function writeFileTool(context: ToolContext): Tool<z.infer<typeof writeSchema>> {
  return {
    name: "write_file",
    description:
      "Create or replace a whole file, with any missing folders. Or, with `delete`, remove a file or folder.",
    schema: writeSchema,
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

const editSchema = z.object({ path: z.string(), old: z.string(), new: z.string() });

export function editFileTool(context: ToolContext): Tool<z.infer<typeof editSchema>> {
  const { workbench, check, smallModel } = context;
  return {
    name: "edit_file",
    description:
      "Replace `old` with `new` in a file. `old` is exact text of any length, without line numbers, that occurs once.",
    schema: editSchema,
    async run(args) {
      const file = await locate(workbench, args.path);
      const before = await readTextFile(file);
      const after = applyEdit(before, args.old, args.new);
      if (after.equals(before)) throw new ToolError("INVALID_INPUT", "This changes nothing. Make new differ from old.");
      refuseMixing(file.relative, args, before, after);
      await writeTextFile(file, after);
      const warning = await recordWrites(context, [file.relative]);
      return `Edited ${file.relative}.${warning || (check && smallModel ? " When the change is complete, call check." : "")}`;
    },
  };
}
