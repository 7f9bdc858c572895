import { lstat, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Checkout } from "../checkout/checkout.js";
import { isRealFolder, remove } from "../folders.js";
import type { CommandOptions, CommandResult } from "../sandbox/sandbox.js";
import { bun } from "./bun.js";
import { cargo } from "./cargo.js";
import { ctest } from "./ctest.js";
import { goTest } from "./go.js";
import { gradleTest } from "./gradle.js";
import { junitReports } from "./junit.js";
import { mavenTest } from "./maven.js";
import { nodeRunners } from "./node.js";
import { pythonRunners } from "./python.js";
import type { TestRun, TestRunner, TestStatus } from "./runner.js";
import { filesFor, preludeFor } from "./shims.js";

const MAX_BYTES = 64_000_000;
const NOT_SEARCHED = new Set([".git", "node_modules", ".venv"]);

/** Links are neither listed nor followed. */
async function filesIn(root: string, folder = ""): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const found = await Promise.all(
    entries.map(async (entry) => {
      if (entry.isFile()) return [folder + entry.name];
      return entry.isDirectory() && !NOT_SEARCHED.has(entry.name) ? filesIn(root, `${folder}${entry.name}/`) : [];
    }),
  );
  return found.flat();
}

/** The files under `root` that were written at `sinceMs` or later. The text is null when it cannot be read. */
async function* writtenFiles(root: string, sinceMs: number, matches: (path: string) => boolean) {
  if (!(await isRealFolder(root))) return;
  for (const path of (await filesIn(root)).filter(matches).sort()) {
    const stats = await lstat(join(root, path)).catch(() => null);
    // A moved file has only a new change time, and one that was dated ahead has only a late modification time.
    if (!stats?.isFile() || Math.min(stats.mtimeMs, stats.ctimeMs) < sinceMs) continue;
    yield { path, text: stats.size > MAX_BYTES ? null : await readFile(join(root, path), "utf8").catch(() => null) };
  }
}

export interface TestResults {
  /** By a name that is the same on every run and commit. */
  tests: Map<string, TestStatus>;
  /** Failures that belong to no test, such as a file that does not load or a runner that ended early. */
  errors: string[];
}

const RUNNERS: TestRunner[] = [pythonRunners, nodeRunners, bun, goTest, cargo, mavenTest, gradleTest, ctest];

/** Failures that show only in the output. Unless they are listed, a known failing test would hide them. */
const OTHER_FAILURES: [RegExp, string][] = [
  [
    /^(ERROR|Jest): .*[Cc]overage .*threshold|^(ERROR: )?Coverage failure: |^FAIL Required test coverage|^\W*Error: [\d.]+% \w+ coverage does not meet/,
    "Coverage is below its threshold",
  ],
  [/^\s*\[?ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL/, "pnpm stopped at the first package that failed"],
  [/^ {2}(\S+): FAIL code /, "tox's environment $1 failed"],
  [/^nox > Session (\S+) failed/, "nox's session $1 failed"],
];

const CONFINED_DIR = "/test-results";
const MAX_LINE_LENGTH = 2000;
const MAX_LINES = 200_000;
const WEIGHT = { skipped: 0, passed: 1, failed: 2 };

/** The lines of a stream that match any of the patterns, in bounded memory. */
class MatchingLines {
  readonly lines: string[] = [];
  private unfinished = "";

  constructor(private readonly patterns: RegExp[]) {}

  add(text: string): void {
    const lines = (this.unfinished + text).split("\n").map((line) => line.slice(0, MAX_LINE_LENGTH));
    this.unfinished = lines.pop() ?? "";
    for (const line of lines.map(stripVTControlCharacters)) {
      if (this.lines.length < MAX_LINES && this.patterns.some((pattern) => pattern.test(line))) this.lines.push(line);
    }
  }
}

/** Removes the paths and addresses that differ between runs. Tests named after their arguments often contain them. */
function stable(name: string, checkout: Checkout): string {
  return name
    .replaceAll(`${checkout.commandDir}/`, "")
    .replaceAll(checkout.dir, "")
    .replace(/(?<= at 0x)[\da-f]{6,}|(?<=[\w;]@)[\da-f]{5,8}\b(?!\.)/g, "…")
    .replace(/\p{Cc}+/gu, " ");
}

function merge(runs: TestRun[], checkout: Checkout): TestResults {
  const tests = new Map<string, TestStatus>();
  for (const run of runs) {
    const counts = new Map<string, number>();
    for (const [rawTitle, status] of run.tests) {
      const title = stable(rawTitle, checkout);
      const count = (counts.get(title) ?? 0) + 1;
      counts.set(title, count);
      const name = count === 1 ? title : `${title} (#${count})`;
      if (WEIGHT[status] >= WEIGHT[tests.get(name) ?? "skipped"]) tests.set(name, status);
    }
  }
  const errors = runs.flatMap((run) => run.errors.map((error) => stable(error, checkout)));
  return { tests, errors: [...new Set(errors)].sort() };
}

async function readRuns(runners: TestRunner[], dir: string, workDir: string, lines: string[]): Promise<TestRun[]> {
  // The file system's clock runs a little behind the process's, so the start is taken from a file too.
  const startedMs = (await lstat(join(dir, "started")).catch(() => null))?.mtimeMs ?? Infinity;
  const runs: TestRun[] = [];
  async function* logs(kind: string) {
    for await (const { text } of writtenFiles(join(dir, "logs"), 0, (path) => path.startsWith(`${kind}.`))) {
      if (text === null) runs.push({ tests: [], errors: [`The results from ${kind} are too large to read`] });
      else yield text;
    }
  }
  const written = (matches: (path: string) => boolean) => writtenFiles(workDir, startedMs, matches);
  for (const runner of runners) {
    const own = lines.filter((line) => runner.lines?.test(line));
    for await (const run of runner.read({ logs, written, lines: own })) runs.push(run);
  }
  return runs;
}

/**
 * Runs a script and reads each test's result; `results` is null if no runner was recognised. Only one script at a time
 * may be recorded in a checkout.
 */
export async function runRecorded(
  checkout: Checkout,
  script: string,
  { reports, ...options }: CommandOptions & { reports: string[] },
): Promise<CommandResult & { results: TestResults | null }> {
  const runners = reports.length > 0 ? [...RUNNERS, junitReports(reports)] : RUNNERS;
  const output = new MatchingLines([
    ...runners.flatMap(({ lines }) => lines ?? []),
    ...OTHER_FAILURES.map(([line]) => line),
  ]);
  // The same for each command of a checkout, since a tool such as CMake remembers where it found a program.
  const dir = join(checkout.dir, "results");
  const commandDir = checkout.commandDir === checkout.workDir ? dir : CONFINED_DIR;
  try {
    const files = filesFor(runners, commandDir);
    const folders = new Set(["logs", ...files.map(([path]) => dirname(path))]);
    await Promise.all([...folders].map((folder) => mkdir(join(dir, folder), { recursive: true })));
    await Promise.all(files.map(([path, text]) => writeFile(join(dir, path), text, { mode: 0o755 })));

    const result = await checkout.run(preludeFor(runners, commandDir, script) + script, "write", {
      ...options,
      mounts: [...(options.mounts ?? []), { source: dir, target: commandDir, writable: true }],
      onOutput(text) {
        output.add(text);
        options.onOutput?.(text);
      },
    });
    output.add("\n");

    const runs = await readRuns(runners, dir, checkout.workDir, output.lines);
    if (runs.length === 0) return { ...result, results: null };
    const errors = OTHER_FAILURES.flatMap(([pattern, error]) =>
      output.lines.flatMap((line) => pattern.exec(line)?.[0].replace(pattern, error) ?? []),
    );
    if (result.exitCode !== 0) runs.push({ tests: [], errors });
    return { ...result, results: merge(runs, checkout) };
  } finally {
    await remove(dir);
  }
}
