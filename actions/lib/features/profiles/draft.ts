import { posix } from "node:path";
import { isTestPath } from "../../evidence/test-paths.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { code } from "../../report/escape.js";
import { counted } from "../../report/wording.js";
import type { Commands } from "../../run/check-commands.js";
import type { Profile } from "./profiles.js";

const MOST_NAMED = 6;
const SMALLEST_SHARE = 0.15;
const STYLE_FILE =
  /(^|\/)(\.editorconfig|\.?(eslint|prettier|stylelint|biome|ruff|mypy|flake8|pylint|golangci|rustfmt|clippy|rubocop)(rc|\.config)?(\.(json|jsonc|ya?ml|toml|ini|[cm]?[jt]s))?|tsconfig\.json|CONTRIBUTING\.md)$/;
const NOT_PROJECT_SOURCE = /(^|\/)(node_modules|vendor|third_party|dist|\.github)\//;

export interface DraftInput {
  /** The patterns that the profile is for; none for the whole repository. */
  paths: string[];
  files: string[];
  commands: Commands;
  builtIn: Profile[];
  /** What a model found in the code and its history, a line each. */
  rules?: string[];
}

/** Lists the folders with the most files, one level below the files' common parent. */
function describeFolders(files: string[]): string {
  const parts = files.map((file) => file.split("/").slice(0, -1));
  const [first = []] = parts;
  const differsAt = first.findIndex((name, depth) => parts.some((other) => other[depth] !== name));
  const depth = (differsAt === -1 ? first.length : differsAt) + 1;
  const counts = new Map<string, number>();
  for (const folder of parts.map((own) => `${own.slice(0, depth).join("/") || "."}/`)) {
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  const largest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMED);
  return largest.map(([folder, count]) => `${code(folder)} (${counted(count, "file")})`).join(", ");
}

function languagesOf(files: string[], builtIn: Profile[]): Profile[] {
  const found = builtIn.map((profile) => ({ profile, count: files.filter(pathMatcher(profile.paths)).length }));
  const total = found.reduce((sum, { count }) => sum + count, 0);
  const main = found.filter(({ count }) => count > 0 && count >= total * SMALLEST_SHARE);
  return main.sort((a, b) => b.count - a.count).map(({ profile }) => profile);
}

/** Drafts a profile from the repository's files. It includes the built-in profile's advice, which it replaces. */
export function draftProfile({ paths, files: all, commands, builtIn, rules = [] }: DraftInput): string {
  const files = all.filter((file) => !NOT_PROJECT_SOURCE.test(file));
  const languages = languagesOf(files, builtIn);
  const isCode = languages.length > 0 ? pathMatcher(languages.flatMap((language) => language.paths)) : () => true;
  const tests = files.filter((file) => isCode(file) && isTestPath(file));
  const sources = files.filter((file) => isCode(file) && !isTestPath(file));
  const example = tests.find((file) => /test|spec/i.test(posix.basename(file)) && !file.endsWith("conftest.py"));
  const styles = files.filter((file) => STYLE_FILE.test(file)).slice(0, MOST_NAMED);
  const facts = [
    sources.length > 0 && `The source is in ${describeFolders(sources)}.`,
    tests.length > 0 &&
      `Tests are in ${describeFolders(tests)}.${example ? ` Name new ones like ${code(example)}.` : ""}`,
    styles.length > 0 && `Style is set by ${styles.map(code).join(", ")}.`,
    commands.setup !== null && `Dependencies are installed with ${code(commands.setup)}.`,
    commands.ci !== null && `Every change must pass ${code(commands.ci)}.`,
  ].filter((fact) => fact !== false);
  const advice = languages.length > 0 ? languages : builtIn.filter(({ name }) => name === "general");

  const description = languages.map((language) => language.description).join(", ") || "This repository";
  const fields = [`description: ${description}`, ...(paths.length > 0 ? [`paths: ${JSON.stringify(paths)}`] : [])];
  const bullets = (lines: string[]) => lines.map((line) => `- ${line}`).join("\n");
  const blocks = [["---", ...fields, "---"].join("\n"), bullets(facts), bullets(rules)];
  return `${[...blocks, ...advice.map(({ text }) => text)].filter(Boolean).join("\n\n")}\n`;
}
