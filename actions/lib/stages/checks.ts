import { changesBetween } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { criteriaOf } from "../run/criteria.js";
import { Failure } from "../run/failure.js";
import type { CheckResult, Criterion } from "../run/schema.js";
import type { Job } from "./job.js";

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

/** Harness's own run of commands, on a clean checkout of a commit. A result for an identical tree is reused. */
export async function runChecks(job: Job, commit: string, commands: string[], options: CheckOptions = {}) {
  const { timeoutMs = job.config.agents.executor.command_timeout_ms, baseline = false, base, signal } = options;
  const tree = await job.host.git.treeOf(commit);
  const results = knownResults(job, baseline).filter((result) => result.tree === tree);
  const missing = commands.filter((command) => !resultOf(results, command));
  if (missing.length > 0) {
    job.host.log.activity(job.run.issue_id, `checking: ${missing.join("; ")}`);
    const retries = baseline ? 0 : job.config.ci.retries;
    const fresh = await (await job.workspaces(base)).check(commit, missing, { timeoutMs, retries, signal });
    for (const path of fresh.leftovers) job.checked.leftovers.add(path);
    job.checked.results.push(...fresh.results);
    results.push(...fresh.results);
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

/** Null when the repository has no CI, or `ci.paths_ignore` covers every change. */
export async function runCi(job: Job, commit: string, base = job.run.base_commit): Promise<CheckResult | null> {
  const command = job.run.plan?.ci_command;
  if (!command) return null;
  const { paths_ignore, timeout_ms } = job.config.ci;
  const ignored = pathMatcher(paths_ignore);
  if ((await changesBetween(job.host.git, base, commit)).every(({ path }) => ignored(path))) return null;
  const [result = null] = await runChecks(job, commit, [command], { timeoutMs: timeout_ms, base });
  if (!result?.timed_out) return result;
  const advice = "Raise ci.timeout_ms if it needs longer, then start the run again. The work is kept.";
  throw new Failure(
    "ci_timeout",
    `CI did not finish within ${timeout_ms} ms. ${advice}\n\n${describeFailures([result])}`,
  );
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
