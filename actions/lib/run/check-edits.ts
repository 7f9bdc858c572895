import { posix } from "node:path";

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|testdata|__snapshots__)\//;
const TEST_FILE = /([._-](test|spec)\.[^/]+|(^|\/)(test([._-][^/]*)?|tests|conftest)\.[^/]+|Tests?\.(java|kt|cs|php))$/;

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

export function isTestPath(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_FILE.test(path);
}

/** Whether any of `scripts` (commands, and the package scripts and Makefiles behind them) runs or obeys `path`. */
export function isInvoked(path: string, scripts: string[]): boolean {
  return scripts.some(
    (script) =>
      READ_BY.some(([command, file]) => command.test(script) && file.test(path)) ||
      [...script.matchAll(RUN_SCRIPT)].some(([, word = ""]) => posix.normalize(word) === path),
  );
}
