import { Failure } from "../base/failure.js";
import { Memo } from "../base/once.js";
import { clip } from "../base/text.js";
import { changesBetween } from "../git/commits.js";
import { pathMatcher } from "../git/path-patterns.js";
import { originText } from "../run/check-commands.js";
import type { CheckResult, Criterion, Run } from "../run/schema.js";
import { commandsOf, criteriaOf, dueCriteria, hasLaterSprint } from "../run/tasks.js";
import { setNotice } from "../run/transitions.js";
import { Project } from "../workspace/project.js";
import type { TestStatus } from "../workspace/results/runner.js";
import { runsTests, type Step } from "../workspace/shell.js";
import { BaseResults, type CheckContext } from "./base-results.js";
import { runCiOnBase, runSteps, type CiContext } from "./ci-steps.js";
import { judgeCi, resultByExitCode, withRerun, type CiRun } from "./ci-table.js";
import { isTestPath } from "./test-paths.js";

const FAILURES_SHOWN = 3;

interface CheckOptions {
  /** A failure is expected, so it is accepted at once: it is neither retried nor measured again later. */
  baseline?: boolean;
  /** The base that the commit descends from, when it is not the run's. */
  base?: string;
  signal?: AbortSignal;
}

function resultOf(results: CheckResult[], command: string | null): CheckResult | null {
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
  const descriptions = failed.map(({ command, timed_out, exit_code, output }, index) => {
    const ending = timed_out ? "It timed out." : exit_code === null ? "It was killed." : `It exited with ${exit_code}.`;
    return [`$ ${command}`, ending, index < FAILURES_SHOWN ? output.trim() : ""].join("\n").trim();
  });
  return descriptions.join("\n\n") || null;
}

const LONGEST_DETAIL = 16_000;
const CI_SKIPPED = "CI did not run: ci.paths_ignore covers every changed file.";

/** Checks that Harness makes in its own process, in the form of a command's result. */
export type BuiltInChecks = (commit: string, base: string) => Promise<CheckResult[]>;

/** Runs criteria and CI on clean checkouts. It remembers each result, so that no tree is measured twice for nothing. */
export class Checks {
  readonly baseResults: BaseResults;
  /** The files that the commands have written. */
  readonly leftovers = new Set<string>();
  private readonly results: CheckResult[] = [];
  /** Failures from before the executor's latest round. */
  private readonly stale = new Set<CheckResult>();
  private readonly ciByTree = new Map<string, { result: CheckResult; run: CiRun }>();
  private readonly testsByRun = new Map<string, Map<string, TestStatus>>();
  private readonly baseCiRuns = new Memo<CiRun>();

  constructor(
    private readonly context: CheckContext,
    readonly builtIn: BuiltInChecks,
  ) {
    this.baseResults = new BaseResults(context);
  }

  private get run(): Run {
    return this.context.writer.run;
  }

  /** Runs the due criteria and CI, so that no task can undo another unnoticed. `record` puts the results in a run. */
  async runAll(commit: string, base = this.run.base_commit) {
    const ci = await this.runCi(commit, base);
    const results = await this.runCommands(commit, commandsOf(dueCriteria(this.run)), { base });
    const builtIn = hasLaterSprint(this.run) ? [] : await this.builtIn(commit, base);
    const failures = describeFailures([...builtIn, ...results, ci]);
    const record = (run: Run) => {
      recordResults(dueCriteria(run), "after", results);
      run.ci = ci;
      setNotice(run, CI_SKIPPED, ci === null && Boolean(run.plan?.ci_command));
    };
    return { failures: failures && clip(failures, LONGEST_DETAIL), results, record };
  }

  /** A result for an identical tree is reused, and on the base so is an earlier run's. */
  async runCommands(commit: string, commands: string[], options: CheckOptions = {}): Promise<CheckResult[]> {
    const { config, git, log, workspaces } = this.context;
    const { baseline = false, base, signal } = options;
    // When the CI command is used as a criterion, it still gets CI's time limit.
    const isCi = commands.includes(this.run.plan?.ci_command ?? "");
    const timeoutMs = Math.max(config.agents.executor.command_timeout_ms, isCi ? config.ci.timeout_ms : 0);
    const tree = await git.treeOf(commit);
    const results = this.knownResults(baseline).filter((result) => result.tree === tree);
    const isBase = commit === (base ?? this.run.base_commit);
    if (isBase)
      results.push(...(await this.baseResults.resultsOf(tree, commands)).filter(({ passed }) => passed || baseline));

    const missing = commands.filter((command) => !resultOf(results, command));
    if (missing.length > 0) {
      log.activity(this.run.issue_id, `checking: ${missing.join("; ")}`);
      const retries = baseline ? 0 : config.ci.retries;
      const fresh = await (
        await workspaces.forBase(base)
      ).check(commit, missing, { timeoutMs, retries, reports: config.ci.reports, signal });
      for (const command of missing)
        this.testsByRun.set(`${tree} ${command}`, fresh.tests.get(command)?.tests ?? new Map<string, TestStatus>());
      for (const path of fresh.leftovers) this.leftovers.add(path);
      for (const result of fresh.results) {
        const isAgain = (other: CheckResult) => other.tree === tree && other.command === result.command;
        result.flaky ||= result.passed && [...this.stale].some(isAgain);
      }
      this.results.push(...fresh.results);
      results.push(...fresh.results);
      if (isBase) this.baseResults.keepResults(tree, fresh.results);
    }
    return commands.flatMap((command) => resultOf(results, command) ?? []);
  }

  /** CI on the work, judged against CI on the base. Null when there is no CI, or `ci.paths_ignore` covers every change. */
  async runCi(commit: string, base = this.run.base_commit): Promise<CheckResult | null> {
    const { run } = this;
    const { config, git } = this.context;
    const command = run.plan?.ci_command;
    if (!command) return null;
    const changes = await changesBetween(git, base, commit);
    const ignored = pathMatcher(config.ci.paths_ignore);
    if (changes.every(({ path }) => ignored(path))) return null;

    const tree = await git.treeOf(commit);
    const earlier = this.ciByTree.get(tree);
    if (earlier && (earlier.result.passed || !this.stale.has(earlier.result))) return earlier.result;
    // A failure from an earlier job is measured again, since a person may have mended its cause.
    if (run.ci?.passed && run.ci.tree === tree && run.ci.command === command) return run.ci;

    const before = await this.runBaseCi(base, command);
    const steps = before.steps.map(({ step }) => step);
    const ci = await this.ciContext(base);
    const editsTests = changes.some(({ path, kind }) => kind !== "added" && isTestPath(path));
    let work = earlier?.run;
    let result: CheckResult;
    let reruns = config.ci.retries;
    do {
      const fresh = await runSteps(ci, commit, steps);
      this.requireInTime(resultByExitCode(command, tree, fresh), "the work");
      work = work ? withRerun(work, fresh) : fresh;
      result = judgeCi(command, tree, { base: before, work, editsTests });
    } while (!result.passed && reruns-- > 0);
    this.ciByTree.set(tree, { result, run: work });
    // When the same command is a criterion, only its exit code counts: known failures are not excused.
    this.results.push(result.exit_code === 0 || !result.passed ? result : resultByExitCode(command, tree, work));
    return result;
  }

  /** Each test's result under a criterion's command. State does not keep these, so a later job has to run it again. */
  async testsOf(commit: string, command: string): Promise<Map<string, TestStatus>> {
    const known = this.testsByRun.get(`${await this.context.git.treeOf(commit)} ${command}`);
    if (known || !runsTests(command)) return known ?? new Map();
    return (await this.trial(commit, [{ context: [], command }])).steps[0]?.results?.tests ?? new Map();
  }

  /** CI's steps and tests on the base and on a commit. Null when CI does not run for that commit. */
  async ciRuns(commit: string): Promise<{ base: CiRun; work: CiRun } | null> {
    const result = await this.runCi(commit);
    if (result === null) return null;
    const base = await this.runBaseCi(this.run.base_commit, result.command);
    const steps = base.steps.map(({ step }) => step);
    return { base, work: this.ciByTree.get(result.tree)?.run ?? (await this.trial(commit, steps)) };
  }

  /** Runs steps on a variant of the work, and keeps nothing: neither the result nor the files that they write. */
  async trial(commit: string, steps: Step[], timeoutMs = this.context.config.ci.timeout_ms): Promise<CiRun> {
    const settings = { ...this.context.config.ci, timeout_ms: timeoutMs };
    return runSteps({ ...(await this.ciContext(this.run.base_commit)), settings, leftovers: new Set() }, commit, steps);
  }

  /** CI on a base, with the job's present setup. An earlier job's or run's measurement is reused. */
  async runBaseCi(base: string, command: string): Promise<CiRun> {
    const { git, workspaces } = this.context;
    const tree = await git.treeOf(base);
    return this.baseCiRuns.get(JSON.stringify([tree, workspaces.commands?.setup, command]), async () => {
      const kept = await this.baseResults.ciOf(tree, command);
      if (kept) return kept;
      const ci = await this.ciContext(base);
      const run = await runCiOnBase(ci, await Project.at(git, base), base, command, workspaces.commands?.sources.ci);
      const result = resultByExitCode(command, tree, run);
      this.requireInTime(result, "the base");
      this.baseResults.keepCi(result, run);
      return run;
    });
  }

  /** Repeats this job's checks on a variant of `head`. Returns the files they wrote, or null if one fails only there. */
  async tryVariant(head: string, variant: string): Promise<string[] | null> {
    const { config, git, workspaces } = this.context;
    const planned = new Set([...commandsOf(criteriaOf(this.run)), this.run.plan?.ci_command]);
    const commands = [...new Set(this.results.map(({ command }) => command))].filter((command) => planned.has(command));
    const options = { timeoutMs: config.ci.timeout_ms, retries: config.ci.retries };
    const trial = await (await workspaces.forBase()).check(variant, commands, options);
    this.results.push(...trial.results);
    const tree = await git.treeOf(head);
    const failing = this.results.filter((result) => result.tree === tree && !result.passed);
    const failsAnew = ({ passed, command }: CheckResult) => !passed && !resultOf(failing, command);
    return trial.results.some(failsAnew) ? null : trial.leftovers;
  }

  /** Whether CI exited with 0 on this tree, with no known failure to excuse. */
  isAllGreen(tree: string): boolean {
    return this.ciByTree.get(tree)?.result.exit_code === 0;
  }

  /** Makes each failed check run again even if the next round changes nothing, in case the failure was flaky. */
  markFailuresStale(): void {
    for (const result of this.results) if (!result.passed) this.stale.add(result);
  }

  private knownResults(baseline: boolean): CheckResult[] {
    const stored = [
      this.run.ci?.exit_code === 0 ? this.run.ci : null,
      ...criteriaOf(this.run).flatMap(({ before, without_change, after }) => [before, without_change, after]),
    ];
    // A failure from an earlier job is measured again, since a person may have mended its cause.
    const earlier = stored.filter((result) => result !== null).filter(({ passed }) => passed || baseline);
    return [...earlier, ...this.results.filter((result) => baseline || !(result.timed_out || this.stale.has(result)))];
  }

  private async ciContext(base: string): Promise<CiContext> {
    const { config, log, workspaces } = this.context;
    return {
      workspaces: await workspaces.forBase(base),
      settings: config.ci,
      leftovers: this.leftovers,
      announce: (step) => log.activity(this.run.issue_id, `checking: ${step}`),
    };
  }

  /** A timeout says nothing about the code, so it waits for a person and starts no fixer. */
  private requireInTime(result: CheckResult, where: string): void {
    if (!result.timed_out) return;
    const { config, workspaces } = this.context;
    throw new Failure(
      "ci_timeout",
      `CI${originText(workspaces.commands)} did not finish within ${config.ci.timeout_ms} ms on ${where}. Raise ci.timeout_ms if it needs longer; ` +
        `if it never ends, as a watcher does, set ci.command.\n\n${describeFailures([result])}`,
    );
  }
}
