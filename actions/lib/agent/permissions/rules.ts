import { posix } from "node:path";
import { programOf, type Word } from "./wrappers.js";

const GIT_VALUED_OPTIONS = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];
const GIT_HARMLESS_OPTIONS = ["--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs"];

/** `go build|vet` is `[["go"], ["build", "vet"]]`. */
function choicesOf(rule: string): string[][] {
  return rule
    .trim()
    .split(/\s+/)
    .map((word) => word.split("|"));
}

/** The command as an allow rule would spell it: without a system folder, or git options that change nothing. */
export function canonical(words: Word[], isWorkspace: (word: Word | undefined) => boolean): Word[] {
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
export function allows(rule: string, words: Word[]): boolean {
  return choicesOf(rule).every((choices, index) => words[index]?.known && choices.includes(words[index].value));
}

/**
 * A deny rule is read widely: the program in any folder, its subcommands past any options, its options anywhere.
 * `unknownMatches` says how to take a word that is only known at run time.
 */
export function denies(rule: string, words: Word[], { unknownMatches }: { unknownMatches: boolean }): boolean {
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
export function hasOption(args: string[], option: string): boolean {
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
