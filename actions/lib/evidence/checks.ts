import { Failure } from "../base/failure.js";
import { clip } from "../base/text.js";
import { changesBetween } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { ownChecks } from "../pipeline/own-checks.js";
import { originText } from "../run/check-commands.js";
import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { commandsOf, criteriaOf } from "../run/tasks.js";
import { setNotice } from "../run/transitions.js";
import type { Job } from "../runtime/run-writer.js";
import { Project } from "../workspace/project.js";
import { baseResults, keepBaseCi, keepBaseResults, keptBaseCi } from "./base-results.js";
import { runCiOnBase, runSteps, type CiSite } from "./ci-steps.js";
import { judgeCi, plainResult, withRerun, type CiRun } from "./ci-table.js";
import { isTestPath } from "./test-paths.js";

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

async function siteOf(job: Job, base: string): Promise<CiSite> {
  return {
    workspaces: await job.workspaces(base),
    settings: job.config.ci,
    leftovers: job.checked.leftovers,
    announce: (step) => job.host.log.activity(job.run.issue_id, `checking: ${step}`),
  };
}

/** A timeout says nothing about the code, so it waits for a person and starts no fixer. */
function requireInTime({ config, commands }: Job, result: CheckResult, where: string): void {
  if (!result.timed_out) return;
  throw new Failure(
    "ci_timeout",
    `CI${originText(commands)} did not finish within ${config.ci.timeout_ms} ms on ${where}. Raise ci.timeout_ms if it needs longer; ` +
      `if it never ends, as a watcher does, set ci.command.\n\n${describeFailures([result])}`,
  );
}

/** CI on a base, with the job's present setup. An earlier job's or run's measurement is reused. */
export async function baseCi(job: Job, base: string, command: string): Promise<CiRun> {
  const { git } = job.host;
  const tree = await git.treeOf(base);
  return job.once(JSON.stringify(["base CI", tree, job.commands?.setup, command]), async () => {
    const kept = await keptBaseCi(job, tree, command);
    if (kept) return kept;
    const run = await runCiOnBase(
      await siteOf(job, base),
      await Project.at(git, base),
      base,
      command,
      job.commands?.sources.ci,
    );
    const result = plainResult(command, tree, run);
    requireInTime(job, result, "the base");
    keepBaseCi(job, result, run);
    return run;
  });
}

/** Null when the repository has no CI, or `ci.paths_ignore` covers every change. */
export async function runCi(job: Job, commit: string, base = job.run.base_commit): Promise<CheckResult | null> {
  const { run, config, checked, host } = job;
  const command = run.plan?.ci_command;
  if (!command) return null;
  const changes = await changesBetween(host.git, base, commit);
  const ignored = pathMatcher(config.ci.paths_ignore);
  if (changes.every(({ path }) => ignored(path))) return null;

  const tree = await host.git.treeOf(commit);
  const earlier = checked.ci.get(tree);
  if (earlier && (earlier.result.passed || !checked.stale.has(earlier.result))) return earlier.result;
  // A failure from an earlier job is measured again, since a person may have mended its cause.
  if (run.ci?.passed && run.ci.tree === tree) return run.ci;

  const before = await baseCi(job, base, command);
  const site = await siteOf(job, base);
  const editsTests = changes.some(({ path, kind }) => kind !== "added" && isTestPath(path));
  let work = earlier?.run;
  let result: CheckResult;
  let reruns = config.ci.retries;
  do {
    const fresh = await runSteps(
      site,
      commit,
      before.steps.map(({ step }) => step),
    );
    requireInTime(job, plainResult(command, tree, fresh), "the work");
    work = work ? withRerun(work, fresh) : fresh;
    result = judgeCi(command, tree, { base: before, work, editsTests });
  } while (!result.passed && reruns-- > 0);

  checked.ci.set(tree, { result, run: work });
  // As a criterion, the same command is held to its exit code.
  checked.results.push(result.exit_code === 0 || !result.passed ? result : plainResult(command, tree, work));
  return result;
}

const LONGEST_DETAIL = 16_000;
const CI_SKIPPED = "CI did not run: ci.paths_ignore covers every changed file.";

/** Every criterion and CI on one commit, so that no task can undo another unseen. */
export async function checkEverything(job: Job, commit: string, base = job.run.base_commit) {
  const ci = await runCi(job, commit, base);
  const results = await runChecks(job, commit, commandsOf(criteriaOf(job.run)), { base });
  const failures = describeFailures([...(await ownChecks(job, commit, base)), ...results, ci]);
  const record = (run: Run) => {
    recordResults(criteriaOf(run), "after", results);
    run.ci = ci;
    setNotice(run, CI_SKIPPED, ci === null && Boolean(run.plan?.ci_command));
  };
  return { failures: failures && clip(failures, LONGEST_DETAIL), record };
}
