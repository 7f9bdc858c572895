import type { AgentContext } from "../context.js";
import { promptBytes } from "../history.js";
import { quote } from "../prompt-text.js";
import { readTextFile } from "../tools/text-file.js";
import { locate } from "../tools/workspace-path.js";
import { joinSections } from "./sections.js";

const MAX_LINES = 300;
const MAX_DEPTH = 4;

/** Lists the paths down to `depth`, and counts the files in each folder there. */
function listTo(depth: number, files: readonly string[]): string[] {
  const folder = new RegExp(`^(?:[^/]*/){${depth}}`);
  const counts = new Map<string, number>();
  for (const file of files) {
    const entry = folder.exec(file)?.[0] ?? file;
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  return [...counts].map(([entry, count]) => (entry.endsWith("/") ? `${entry} (${count} files)` : entry));
}

/** A repository's layout in a bounded number of lines, as deep as they allow. */
export function fileOverview(files: readonly string[]): string {
  let lines = files;
  for (let depth = MAX_DEPTH; depth >= 1 && lines.length > MAX_LINES; depth--) lines = listTo(depth, files);
  const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more`] : [];
  return [...lines.slice(0, MAX_LINES), ...rest].join("\n");
}

const MAX_FILES = 5;
const SHARE_OF_PROMPT = 0.1;

/** Null for a file that read_file would refuse. The agent is told why if it asks for the file. */
async function textOf({ workbench }: AgentContext, path: string): Promise<string | null> {
  try {
    return new TextDecoder().decode(await readTextFile(await locate(workbench, path)));
  } catch {
    return null;
  }
}

/**
 * The tracked files that the texts name by path, each whole or not at all. This saves any model a call, and a small
 * model would rather guess at a file than read it.
 */
export async function namedFilesSection(context: AgentContext, texts: string[], maxBytes: number): Promise<string> {
  const tracked = new Set(context.repository.files);
  const words = texts.join("\n").match(/[\p{L}\p{N}_./@-]+/gu) ?? [];
  const paths = new Set(words.map((word) => word.replace(/^\.\/|\.$/g, "")).filter((word) => tracked.has(word)));

  let bytesLeft = Math.min(maxBytes, promptBytes(context.model) * SHARE_OF_PROMPT);
  const sections: string[] = [];
  for (const path of [...paths].slice(0, MAX_FILES)) {
    const text = await textOf(context, path);
    if (text === null || text.length > bytesLeft) continue;
    const section = quote(`The file ${path}, as it is now`, [{ exact: text.trimEnd() }]);
    if (Buffer.byteLength(section) > bytesLeft) continue;
    bytesLeft -= Buffer.byteLength(section);
    sections.push(section);
  }
  return joinSections(sections);
}
