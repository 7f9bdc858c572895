import type { CheckResult, Criterion } from "../../run/schema.js";
import { criteriaOf } from "../../run/tasks.js";
import type { Job } from "../job/job.js";
import { baseResults, keepBaseResults } from "./base-results.js";

const FAILURES_SHOWN = 3;

interface CheckOptions {
  timeoutMs?: number;
  /** A failure is expected here, so it is kept as it is: neither rerun nor measured twice. */
  baseline?: boolean;
  /** The base that the commit descends from, when it is not the run's. */
  base?: string;
  signal?: AbortSignal;
}

function knownResults(job: Job, baseline: boolean): CheckResult[] {
  const criteria = criteriaOf(job.run);
  const stored = [
    job.run.ci?.exit_code === 0 ? job.run.ci : null,
    ...criteria.flatMap(({ before, without_change, after }) => [before, without_change, after]),
  ];
  // A failure from an earlier job is measured again, since a person may have mended its cause.
  const earlier = stored.filter((result) => result !== null).filter(({ passed }) => passed || baseline);
  const { results, stale } = job.checked;
  return [...earlier, ...results.filter((result) => baseline || !(result.timed_out || stale.has(result)))];
}

/**
 * Harness's own run of commands, on a clean checkout of a commit. A result for an identical tree is reused, and on
 * the base so is an earlier run's.
 */
export async function runChecks(job: Job, commit: string, commands: string[], options: CheckOptions = {}) {
  // As a criterion too, the CI command has CI's time.
  const isCi = commands.includes(job.run.plan?.ci_command ?? "");
  const usualMs = Math.max(job.config.agents.executor.command_timeout_ms, isCi ? job.config.ci.timeout_ms : 0);
  const { timeoutMs = usualMs, baseline = false, base, signal } = options;
  const tree = await job.host.git.treeOf(commit);
  const results = knownResults(job, baseline).filter((result) => result.tree === tree);
  const isBase = commit === (base ?? job.run.base_commit);
  if (isBase) results.push(...(await baseResults(job, tree, commands)).filter(({ passed }) => passed || baseline));
  const missing = commands.filter((command) => !resultOf(results, command));
  if (missing.length > 0) {
    job.host.log.activity(job.run.issue_id, `checking: ${missing.join("; ")}`);
    const retries = baseline ? 0 : job.config.ci.retries;
    const fresh = await (await job.workspaces(base)).check(commit, missing, { timeoutMs, retries, signal });
    for (const path of fresh.leftovers) job.checked.leftovers.add(path);
    for (const result of fresh.results) {
      const isAgain = (other: CheckResult) => other.tree === tree && other.command === result.command;
      result.flaky ||=
        result.passed && job.checked.results.some((other) => isAgain(other) && job.checked.stale.has(other));
    }
    job.checked.results.push(...fresh.results);
    results.push(...fresh.results);
    if (isBase) keepBaseResults(job, tree, fresh.results);
  }
  return commands.flatMap((command) => resultOf(results, command) ?? []);
}

/** After a round that may have changed nothing, a check that failed before it is run again, in case it flaked. */
export function doubtFailures({ checked }: Job): void {
  for (const result of checked.results) if (!result.passed) checked.stale.add(result);
}

export function resultOf(results: CheckResult[], command: string | null): CheckResult | null {
  return results.find((result) => result.command === command) ?? null;
}

export function recordResults(
  criteria: Criterion[],
  when: "before" | "without_change" | "after",
  results: CheckResult[],
) {
  for (const criterion of criteria) criterion[when] = resultOf(results, criterion.command);
}

/** The failed commands with their output, or null when all passed. */
export function describeFailures(results: (CheckResult | null)[]): string | null {
  const failed = [...new Set(results)].filter((result) => result !== null).filter(({ passed }) => !passed);
  const accounts = failed.map(({ command, timed_out, exit_code, output }, index) => {
    const ending = timed_out ? "It timed out." : `It exited with ${exit_code}.`;
    return [`$ ${command}`, ending, index < FAILURES_SHOWN ? output.trim() : ""].join("\n").trim();
  });
  return accounts.join("\n\n") || null;
}
