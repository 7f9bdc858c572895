import { join } from "node:path";
import { plainOutput } from "../base/terminal.js";
import { clip } from "../base/text.js";
import type { CheckResult } from "../run/schema.js";
import type { Checkout } from "./checkout/checkout.js";
import { stampOf } from "./folders.js";
import { runRecorded, type TestResults } from "./results/record.js";
import type { CommandOptions, CommandResult } from "./sandbox/sandbox.js";
import type { Setups } from "./setup/setups.js";
import { runsTests, strictScript } from "./shell.js";

export interface CheckOptions extends CommandOptions {
  retries: number;
  /** Patterns of JUnit XML files that a command may write. */
  reports?: string[];
}

export interface CheckReport {
  results: CheckResult[];
  /** By command, for those whose test runner was recognised. */
  tests: Map<string, TestResults>;
  /** Files that the commands created, or rewrote among those that the commit adds over the base. */
  leftovers: string[];
}

export type RecordedResult = CommandResult & { results: TestResults | null };

interface CheckedCommit {
  commit: string;
  tree: string;
  addedFiles: string[];
}

export const OUTPUT_LENGTH = { passed: 500, failed: 6_000 };

const NO_TEST_RAN = "The test runner ran no test: none was found, or all were skipped.\n";

function toResult(command: string, tree: string, result: RecordedResult, isRerun: boolean): CheckResult {
  const exitedWell = result.exitCode === 0 && !result.timedOut;
  const ranNoTest =
    result.results !== null && [...result.results.tests.values()].every((status) => status === "skipped");
  const passed = exitedWell && !ranNoTest;
  return {
    command,
    tree,
    passed,
    exit_code: result.exitCode,
    timed_out: result.timedOut,
    flaky: passed && isRerun,
    duration_ms: Math.round(result.durationMs),
    output:
      (exitedWell && ranNoTest ? NO_TEST_RAN : "") +
      clip(plainOutput(result.output), passed ? OUTPUT_LENGTH.passed : OUTPUT_LENGTH.failed),
  };
}

/** Records the files' current state. The returned function lists the files created or rewritten since then. */
async function watchWrites(checkout: Checkout, files: string[]): Promise<() => Promise<string[]>> {
  const stamps = () => Promise.all(files.map((path) => stampOf(join(checkout.workDir, path))));
  const before = await stamps();
  return async () => {
    const after = await stamps();
    const rewritten = files.filter((_, position) => after[position] !== null && after[position] !== before[position]);
    return [...rewritten, ...(await checkout.newFiles())];
  };
}

/** Runs a script in the checkout. When `reports` is given, even an empty list, each test's result is read too. */
export type CommandRunner = (
  script: string,
  options: CommandOptions & { reports?: string[] },
) => Promise<RecordedResult>;

/** Adds the files that the scripts write to `leftovers`. If the commit's setup fails, so does every script. */
export async function inFreshCheckout<T>(
  setups: Setups,
  { commit, addedFiles }: CheckedCommit,
  leftovers: Set<string>,
  action: (run: CommandRunner) => Promise<T>,
): Promise<T> {
  const { checkout, failure } = await setups.checkOut(commit);
  try {
    if (failure) return await action(() => Promise.resolve({ ...failure, results: null }));
    const written = await watchWrites(checkout, addedFiles);
    const value = await action(async (script, { reports, ...options }) =>
      reports
        ? runRecorded(checkout, strictScript(script), { ...options, reports })
        : { ...(await checkout.run(strictScript(script), "write", options)), results: null },
    );
    for (const path of await written()) leftovers.add(path);
    return value;
  } finally {
    await checkout.dispose();
  }
}

/** Every run of every command gets its own checkout, so that none passes because of files that another left behind. */
export async function runChecks(
  setups: Setups,
  checked: CheckedCommit,
  commands: string[],
  { retries, reports = [], ...options }: CheckOptions,
): Promise<CheckReport> {
  const leftovers = new Set<string>();
  const tests = new Map<string, TestResults>();

  async function check(command: string, rerun: number): Promise<CheckResult> {
    options.signal?.throwIfAborted();
    const recording = runsTests(command) ? { reports } : {};
    const outcome = await inFreshCheckout(setups, checked, leftovers, (run) =>
      run(command, { ...options, ...recording }),
    );
    if (outcome.results) tests.set(command, outcome.results);
    const result = toResult(command, checked.tree, outcome, rerun > 0);
    return result.passed || result.timed_out || rerun >= retries ? result : check(command, rerun + 1);
  }

  const results: CheckResult[] = [];
  for (const command of commands) results.push(await check(command, 0));
  return { results, tests, leftovers: [...leftovers].sort() };
}
