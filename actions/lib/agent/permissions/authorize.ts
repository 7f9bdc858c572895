import { posix } from "node:path";
import type { Workbench } from "../../workspace/workbench.js";
import { ToolError, type Permissions } from "../tools/tool.js";
import { locate } from "../tools/workspace-path.js";
import { allows, canonical, denies, hasOption } from "./rules.js";
import { readScript, type Script } from "./script.js";
import { programOf, type Word } from "./wrappers.js";

type Place = Pick<Workbench, "dir" | "commandDir" | "sandboxed">;

/** They write a file, start another program, or read outside the repository. */
const UNSAFE_GIT_OPTIONS = ["--output", "--ext-diff", "--no-index", "--show-signature", "--help"];
const STREAMS = ["/dev/stdout", "/dev/stderr"];

/** Throws a ToolError unless everything that `source` runs is permitted. */
export async function authorize(source: string, permissions: Permissions, place: Place): Promise<void> {
  const script = readScript(source);
  const isWorkspace = (word: Word | undefined) =>
    word !== undefined && word.known && [".", place.commandDir].includes(word.value.replace(/\/$/, ""));
  for (const { words } of script.commands) refuseDenied(words, permissions.deny);

  const readOnly = permissions.unlisted === "deny";
  if (place.sandboxed && !readOnly) return;
  if (readOnly && !script.plain) {
    throw denied("This role is read-only: no redirections to files, variables, substitutions or unquoted globs.");
  }

  const staysPut = (words: Word[]) => words[0]?.value === "cd" && words.length === 2 && isWorkspace(words[1]);
  const commands = script.commands
    .map(({ words, transparent }) => ({ words: canonical(words, isWorkspace), transparent }))
    .filter(({ words }) => !staysPut(words));
  for (const { words, transparent } of commands) {
    const needsNoRule = transparent && !readOnly && !words[0]?.value.includes("/");
    if (!needsNoRule) refuseUnlisted(words, permissions);
    if (readOnly && programOf(words) === "git") refuseUnsafeGit(words, place);
  }
  await refuseOutsideWrites({ ...script, commands }, place);
}

function refuseDenied(words: Word[], deny: string[]): void {
  const rule = deny.find((rule) => denies(rule, words, { unknownMatches: false }));
  if (rule === undefined) return;
  const instead = programOf(words) === "rm" ? "To delete, call write_file with delete: true." : "Do without it.";
  throw denied(`\`${spell(words)}\` is denied by the rule \`${rule}\`. ${instead}`);
}

function refuseUnlisted(words: Word[], { allow, deny }: Permissions): void {
  const mayBeDenied = deny.some((rule) => denies(rule, words, { unknownMatches: true }));
  if (!mayBeDenied && allow.some((rule) => allows(rule, words))) return;
  throw denied(`\`${spell(words)}\` is not allowed. Use one of these, spelled out: ${allow.join(", ") || "(none)"}.`);
}

function refuseUnsafeGit(words: Word[], { commandDir }: Place): void {
  const args = words.slice(1).map((word) => word.value);
  const option = UNSAFE_GIT_OPTIONS.find((option) => hasOption(args, option));
  if (option) throw denied(`This role is read-only. Run git without ${option}.`);
  // Given a path outside the repository, `git diff` turns --no-index on by itself.
  const isOutside = (arg: string) => arg.split("/").includes("..") || !isUnder(commandDir, arg);
  if (words.some((word) => !word.known) || (args[0] === "diff" && args.some(isOutside))) {
    throw denied("Give git only paths inside the repository, relative to its root.");
  }
}

function isUnder(folder: string, path: string): boolean {
  return `${posix.resolve(folder, path)}/`.startsWith(`${folder}/`);
}

async function refuseOutsideWrites({ commands, writes }: Script, place: Place): Promise<void> {
  const moves = commands.some(({ words }) => ["cd", "pushd", "popd"].includes(programOf(words) ?? ""));
  for (const { value, known } of writes.filter(({ value }) => !STREAMS.includes(value))) {
    if (!known || (moves && !posix.isAbsolute(value))) {
      throw denied(`Cannot tell where \`> ${value}\` writes. Redirect to a literal path under ${place.commandDir}.`);
    }
    await locate(place, value);
  }
}

function spell(words: Word[]): string {
  const text = words.map((word) => word.value).join(" ");
  return text.slice(0, 120);
}

function denied(message: string): ToolError {
  return new ToolError("DENIED", message);
}
