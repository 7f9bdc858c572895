import { join } from "node:path";
import { clip } from "../run/clip.js";
import type { CheckResult } from "../run/schema.js";
import type { Checkout } from "./checkout.js";
import { stampOf } from "./folders.js";
import type { Setups } from "./setups.js";
import { strictScript } from "./shell/strict.js";
import type { CommandOptions, CommandResult } from "./workbench.js";

export interface CheckOptions extends CommandOptions {
  retries: number;
}

export interface CheckReport {
  results: CheckResult[];
  /** Files that the commands created, or rewrote among those that the commit adds over the base. */
  leftovers: string[];
}

interface Subject {
  commit: string;
  tree: string;
  addedFiles: string[];
}

const OUTPUT_LENGTH = { passed: 500, failed: 6_000 };

function toResult(command: string, tree: string, result: CommandResult, isRerun: boolean): CheckResult {
  const passed = result.exitCode === 0 && !result.timedOut;
  return {
    command,
    tree,
    passed,
    exit_code: result.exitCode,
    timed_out: result.timedOut,
    flaky: passed && isRerun,
    duration_ms: Math.round(result.durationMs),
    output: clip(result.output, passed ? OUTPUT_LENGTH.passed : OUTPUT_LENGTH.failed),
  };
}

/** Notes the files' state, and gives a function that lists what has been created or rewritten since. */
async function watch(checkout: Checkout, files: string[]): Promise<() => Promise<string[]>> {
  const stamps = () => Promise.all(files.map((path) => stampOf(join(checkout.workDir, path))));
  const before = await stamps();
  return async () => {
    const after = await stamps();
    const rewritten = files.filter((_, position) => after[position] !== null && after[position] !== before[position]);
    return [...rewritten, ...(await checkout.newFiles())];
  };
}

/** Every run of every command gets a checkout of its own, so none can pass on what another left behind. */
export async function runChecks(
  setups: Setups,
  { commit, tree, addedFiles }: Subject,
  commands: string[],
  { retries, ...options }: CheckOptions,
): Promise<CheckReport> {
  const leftovers = new Set<string>();

  async function check(command: string, rerun: number): Promise<CheckResult> {
    options.signal?.throwIfAborted();
    const { checkout, failure } = await setups.checkOut(commit);
    let result: CheckResult;
    try {
      if (failure) return toResult(command, tree, failure, false);
      const written = await watch(checkout, addedFiles);
      result = toResult(command, tree, await checkout.run(await strictScript(command), "write", options), rerun > 0);
      for (const path of await written()) leftovers.add(path);
    } finally {
      await checkout.dispose();
    }
    return result.passed || result.timed_out || rerun >= retries ? result : check(command, rerun + 1);
  }

  const results: CheckResult[] = [];
  for (const command of commands) results.push(await check(command, 0));
  return { results, leftovers: [...leftovers].sort() };
}
