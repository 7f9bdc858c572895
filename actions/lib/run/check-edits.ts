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

/** A script that a command runs, as opposed to a file that it only reads. */
const RUN_SCRIPT = /(?:(?:^|[;&|(\t])\s*@?|\b(?:sh|bash|node|tsx|python3?|source)\s+(?:-\S+\s+)*)["']?([\w./-]+)/gm;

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
