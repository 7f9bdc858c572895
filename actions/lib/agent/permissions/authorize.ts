import { posix } from "node:path";
import type { Workbench } from "../../workspace/workbench.js";
import { ToolError, type Permissions } from "../tools/tool.js";
import { locate } from "../tools/workspace-path.js";
import { readScript, type Script } from "./script.js";
import { programOf, type Word } from "./wrappers.js";

const GIT_VALUED_OPTIONS = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];
const GIT_HARMLESS_OPTIONS = ["--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs"];

type Workspace = Pick<Workbench, "dir" | "commandDir" | "sandboxed">;

/** These options write a file, start another program, or read outside the repository. */
const UNSAFE_GIT_OPTIONS = ["--output", "--ext-diff", "--no-index", "--show-signature", "--help"];
const STREAMS = ["/dev/stdout", "/dev/stderr"];

/** Throws a ToolError unless everything that `source` runs is permitted. */
export async function authorize(source: string, permissions: Permissions, workspace: Workspace): Promise<void> {
  const script = readScript(source);
  const isWorkspace = (word: Word | undefined) =>
    word !== undefined && word.known && [".", workspace.commandDir].includes(word.value.replace(/\/$/, ""));
  for (const { words } of script.commands) refuseDenied(words, permissions.deny);

  const readOnly = permissions.unlisted === "deny";
  if (workspace.sandboxed && !readOnly) return;
  if (readOnly && !script.plain) {
    throw denied("This role is read-only: no redirections to files, variables, substitutions or unquoted globs.");
  }

  const isNoOpCd = (words: Word[]) => words[0]?.value === "cd" && words.length === 2 && isWorkspace(words[1]);
  const commands = script.commands
    .map(({ words, transparent }) => ({ words: canonical(words, isWorkspace), transparent }))
    .filter(({ words }) => !isNoOpCd(words));
  for (const { words, transparent } of commands) {
    const needsNoRule = transparent && !readOnly && !words[0]?.value.includes("/");
    if (!needsNoRule) refuseUnlisted(words, permissions);
    if (readOnly && programOf(words) === "git") refuseUnsafeGit(words, workspace);
  }
  await refuseOutsideWrites({ ...script, commands }, workspace);
}

function refuseDenied(words: Word[], deny: string[]): void {
  const rule = deny.find((rule) => denies(rule, words, { unknownMatches: false }));
  if (rule === undefined) return;
  const instead = programOf(words) === "rm" ? "To delete, call write_file with delete: true." : "Do without it.";
  throw denied(`\`${commandText(words)}\` is denied by the rule \`${rule}\`. ${instead}`);
}

function refuseUnlisted(words: Word[], { allow, deny }: Permissions): void {
  const mayBeDenied = deny.some((rule) => denies(rule, words, { unknownMatches: true }));
  if (!mayBeDenied && allow.some((rule) => allows(rule, words))) return;
  throw denied(
    `\`${commandText(words)}\` is not allowed. Use one of these, spelled out: ${allow.join(", ") || "(none)"}.`,
  );
}

function refuseUnsafeGit(words: Word[], { commandDir }: Workspace): void {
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

async function refuseOutsideWrites({ commands, writes }: Script, workspace: Workspace): Promise<void> {
  const changesFolder = commands.some(({ words }) => ["cd", "pushd", "popd"].includes(programOf(words) ?? ""));
  for (const { value, known } of writes.filter(({ value }) => !STREAMS.includes(value))) {
    if (!known || (changesFolder && !posix.isAbsolute(value))) {
      throw denied(
        `Cannot tell where \`> ${value}\` writes. Redirect to a literal path under ${workspace.commandDir}.`,
      );
    }
    await locate(workspace, value);
  }
}

function commandText(words: Word[]): string {
  const text = words.map((word) => word.value).join(" ");
  return text.slice(0, 120);
}

function denied(message: string): ToolError {
  return new ToolError("DENIED", message);
}

/** `go build|vet` is `[["go"], ["build", "vet"]]`. */
function choicesOf(rule: string): string[][] {
  return rule
    .trim()
    .split(/\s+/)
    .map((word) => word.split("|"));
}

/** The command as an allow rule would spell it: without a system folder, or git options that change nothing. */
function canonical(words: Word[], isWorkspace: (word: Word | undefined) => boolean): Word[] {
  const [name, ...args] = words;
  if (!name) return [];
  const value = name.value.replace(/^(\/usr(\/local)?)?\/bin\/(?=[^/]+$)/, "");
  while (value === "git" && args[0]) {
    if (GIT_HARMLESS_OPTIONS.includes(args[0].value)) args.shift();
    else if (args[0].value === "-C" && isWorkspace(args[1])) args.splice(0, 2);
    else break;
  }
  return [{ ...name, value }, ...args];
}

/** An allow rule is read narrowly: the command starts with exactly its words. */
function allows(rule: string, words: Word[]): boolean {
  return choicesOf(rule).every((choices, index) => words[index]?.known && choices.includes(words[index].value));
}

/**
 * A deny rule is read widely: the program in any folder, its subcommands past any options, its options anywhere.
 * `unknownMatches` says how to take a word that is only known at run time.
 */
function denies(rule: string, words: Word[], { unknownMatches }: { unknownMatches: boolean }): boolean {
  const [programs = [], ...rest] = choicesOf(rule);
  const program = programOf(words);
  if (!programs.some((name) => posix.basename(name) === program)) return false;

  const args = program === "git" ? fromGitSubcommand(words.slice(1)) : words.slice(1);
  const isOption = (choices: string[]) => choices.every((choice) => choice.startsWith("-"));
  const hasUnknown = unknownMatches && args.some((word) => !word.known);
  const values = words.slice(1).map((word) => word.value);
  const hasOptions = rest.filter(isOption).every((choices) => choices.some((option) => hasOption(values, option)));
  const operands = rest.filter((choices) => !isOption(choices));
  return (hasOptions || hasUnknown) && startsWithOperands(args, operands, unknownMatches);
}

/** Finds `--hard` in `--har`, `--force` in `--force=yes`, and `-rf` in `-f -r`. */
function hasOption(args: string[], option: string): boolean {
  if (option.startsWith("--")) {
    return args.some((arg) => /^--[^=]/.test(arg) && option.startsWith(arg.replace(/=.*/s, "")));
  }
  const letters = args.filter((arg) => /^-[^-]/.test(arg)).join("");
  return [...option.slice(1)].every((letter) => letters.includes(letter));
}

function fromGitSubcommand(args: Word[]): Word[] {
  let start = 0;
  while (args[start]?.value.startsWith("-")) start += GIT_VALUED_OPTIONS.includes(args[start]!.value) ? 2 : 1;
  return args.slice(start);
}

function startsWithOperands(args: Word[], operands: string[][], unknownMatches: boolean): boolean {
  let found = 0;
  let mayBeOptionValue = false;
  for (const { value, known } of args) {
    const choices = operands[found];
    if (!choices || (!known && unknownMatches)) return true;
    if (choices.includes(value)) found += 1;
    else if (!value.startsWith("-") && !mayBeOptionValue) return false;
    mayBeOptionValue = value.startsWith("-") && !value.includes("=");
  }
  return found === operands.length;
}
