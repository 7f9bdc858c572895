import { posix } from "node:path";

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|testdata|__snapshots__)\//;
const TEST_FILE = /([._-](test|spec)\.[^/]+|(^|\/)(test([._-][^/]*)?|tests|conftest)\.[^/]+|Tests?\.(java|kt|cs|php))$/;

/** The same rule as `isTestPath`, as a pattern for `grep -E`. */
export const TEST_PATH = `${TEST_FOLDER.source}|${TEST_FILE.source}`.replaceAll("\\/", "/");

/** Files that decide what a test command does, although the command does not name them. */
const READ_BY: [command: RegExp, file: RegExp][] = [
  [/\b(npm|pnpm|yarn|bun)\b/, /(^|\/)(package\.json|\.npmrc)$/],
  [/\bmake\b/, /(^|\/)((GNU)?[Mm]akefile|[^/]+\.mk)$/],
  [/\b(pytest|tox)\b/, /(^|\/)(conftest\.py|pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini)$/],
  [/\b(jest|vitest|mocha|eslint)\b/, /(^|\/)((jest|vitest|vite|eslint)\.config\.\w+|\.(mocharc|eslintrc)[^/]*)$/],
  [/\btsc\b/, /(^|\/)tsconfig[^/]*\.json$/],
  [/\bcargo\b/, /(^|\/)(Cargo\.toml|build\.rs|\.cargo\/config(\.toml)?)$/],
];

const COMMAND_START = String.raw`(?:^|[;&|]|(?<![\w$])\()\s*@?`;
const INTERPRETER = String.raw`(?:(?:sh|bash|node|tsx|python3?|source|\.)\s+(?:-\S+\s+)*)?`;
const NOT_PIPED = String.raw`(?![^;&|\n]*\|(?!\|))`;

/** A script whose own exit code decides. One whose output is piped or captured is the thing under test. */
const RUN_SCRIPT = new RegExp(String.raw`${COMMAND_START}${INTERPRETER}["']?([\w./-]+)${NOT_PIPED}`, "gm");

const RUN_MODULE = new RegExp(String.raw`${COMMAND_START}python3?\s+(?:-\S+\s+)*-m\s+([\w.]+)${NOT_PIPED}`, "gm");
/** A file that output is compared with decides the result as much as a script does. */
const COMPARISON = /\b(?:diff|cmp)\s([^;&|\n(]*)/g;

export function isTestPath(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_FILE.test(path);
}

/** A command may have changed folder first, so a name matches at any depth. */
const isNamedBy = (path: string, name: string) =>
  `/${path}`.endsWith(`/${posix.normalize(name).replace(/^(\.\.\/)+/, "")}`);

function filesThatDecide(script: string): string[] {
  const found = (pattern: RegExp) => [...script.matchAll(pattern)].map(([, text = ""]) => text);
  const modules = found(RUN_MODULE).map((module) => module.replaceAll(".", "/"));
  return [
    ...found(RUN_SCRIPT),
    ...modules.flatMap((module) => [`${module}.py`, `${module}/__main__.py`]),
    ...found(COMPARISON).flatMap((operands) => operands.match(/[\w./-]+/g) ?? []),
  ];
}

/** Whether any of `scripts` (commands, and the package scripts and Makefiles behind them) runs or obeys `path`. */
export function isInvoked(path: string, scripts: string[]): boolean {
  return scripts.some(
    (script) =>
      READ_BY.some(([command, file]) => command.test(script) && file.test(path)) ||
      filesThatDecide(script).some((name) => isNamedBy(path, name)),
  );
}
