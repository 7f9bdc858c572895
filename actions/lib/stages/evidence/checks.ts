import { changesBetween } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { criteriaOf } from "../../run/criteria.js";
import { Failure } from "../../run/failure.js";
import type { CheckResult, Criterion } from "../../run/schema.js";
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
    job.run.ci,
    ...criteria.flatMap(({ before, without_change, after }) => [before, without_change, after]),
  ];
  // A failure from an earlier job is measured again, since a person may have mended its cause.
  const earlier = stored.filter((result) => result !== null).filter(({ passed }) => passed || baseline);
  return [...earlier, ...job.checked.results.filter(({ timed_out }) => !timed_out || baseline)];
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
    job.checked.results.push(...fresh.results);
    results.push(...fresh.results);
    if (isBase) keepBaseResults(job, tree, fresh.results);
  }
  return commands.flatMap((command) => resultOf(results, command) ?? []);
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

/** A timeout says nothing about the code, so it waits for a person and starts no fixer. */
export async function measureCi(job: Job, commit: string, command: string, base: string): Promise<CheckResult | null> {
  const { timeout_ms } = job.config.ci;
  const [result = null] = await runChecks(job, commit, [command], { timeoutMs: timeout_ms, base });
  if (!result?.timed_out) return result;
  const summary = `CI did not finish within ${timeout_ms} ms on ${commit === base ? "the base" : "the work"}.`;
  throw new Failure(
    "ci_timeout",
    `${summary} Raise ci.timeout_ms if it needs longer; if it never ends, as a watcher does, set ci.command.\n\n${describeFailures([result])}`,
  );
}

/** Null when the repository has no CI, or `ci.paths_ignore` covers every change. */
export async function runCi(job: Job, commit: string, base = job.run.base_commit): Promise<CheckResult | null> {
  const command = job.run.plan?.ci_command;
  if (!command) return null;
  const ignored = pathMatcher(job.config.ci.paths_ignore);
  if ((await changesBetween(job.host.git, base, commit)).every(({ path }) => ignored(path))) return null;
  return measureCi(job, commit, command, base);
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
