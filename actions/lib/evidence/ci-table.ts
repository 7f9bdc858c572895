import { clip } from "../base/text.js";
import type { CheckResult } from "../run/schema.js";
import { OUTPUT_LENGTH, type RecordedResult } from "../workspace/checks.js";
import type { TestStatus } from "../workspace/results/runner.js";
import { invocationsIn, labelOf, runsTests, type Step } from "../workspace/shell.js";
import { withNewNames } from "./renamed-tests.js";

export interface StepRun extends RecordedResult {
  step: Step;
}

/** One measurement of CI on one commit. A test or step that passed on a rerun counts as passed. */
export interface CiRun {
  steps: StepRun[];
  /** The tests, or steps, that failed and then passed. */
  flaky: string[];
}

const MAX_NAMES = 200;
/** Higher, since a test must be listed for the arbiter to rule on it. */
const MAX_GONE = 2000;
const LONGEST_CAUSE = 160;
const NAMES_IN_OUTPUT = 20;

const hasFailed = ({ exitCode }: StepRun) => exitCode !== 0;

export function testsOf({ results }: StepRun, status: TestStatus): string[] {
  return [...(results?.tests ?? [])].flatMap(([name, own]) => (own === status ? [name] : []));
}

export const countOf = ({ steps }: CiRun, status: TestStatus) =>
  steps.reduce((sum, step) => sum + testsOf(step, status).length, 0);

/** The steps that fail with no failing test to explain it, such as a linter or a crash. */
export const brokenSteps = ({ steps }: CiRun) =>
  steps.filter((step) => hasFailed(step) && testsOf(step, "failed").length === 0);

/** For a test runner whose results cannot be read, a passing step counts as having run tests. */
export function ranTests(run: CiRun): boolean {
  const byExitCode = run.steps.some(
    (step) => step.results === null && !hasFailed(step) && runsTests(step.step.command),
  );
  return byExitCode || countOf(run, "passed") + countOf(run, "failed") > 0;
}

export const failsWithoutTests = (run: CiRun) => brokenSteps(run).length > 0 && !ranTests(run);

function mergeStep(first: StepRun, second: StepRun, flaky: string[]): StepRun {
  if (!hasFailed(first) && testsOf(first, "failed").length === 0) return first;
  const passedOnce = [first, second].flatMap((run, index) =>
    testsOf(run, "failed").filter((name) => [second, first][index]?.results?.tests.get(name) === "passed"),
  );
  flaky.push(...passedOnce);
  if (hasFailed(first) && !hasFailed(second) && passedOnce.length === 0) flaky.push(labelOf(first.step));
  if (!second.results || second.timedOut) return second.timedOut ? first : second;
  const tests = new Map([...second.results.tests, ...passedOnce.map((name) => [name, "passed"] as const)]);
  // The exit code stays: a script that never got past its tests has not run its later lines.
  return { ...second, results: { ...second.results, tests } };
}

/** Merges two runs of the same steps. */
export function withRerun(first: CiRun, second: CiRun): CiRun {
  const flaky = [...first.flaky];
  const steps = first.steps.map((step, index) => mergeStep(step, second.steps[index] ?? step, flaky));
  return { steps, flaky };
}

const switchedOff = (base: StepRun, work: StepRun) =>
  testsOf(base, "passed").filter((name) => (work.results?.tests.get(name) ?? "skipped") === "skipped");

function listed(heading: string, names: string[]): string {
  const more = names.length > NAMES_IN_OUTPUT ? [`and ${names.length - NAMES_IN_OUTPUT} more`] : [];
  return [`${heading}:`, ...[...names.slice(0, NAMES_IN_OUTPUT), ...more].map((name) => `  ${name}`)].join("\n");
}

/** The tests that ran on the base and no longer do, in any form. */
function goneTests(base: StepRun, work: StepRun): string[] {
  const tests = work.results?.tests ?? new Map<string, TestStatus>();
  const before = withNewNames(base.results?.tests ?? new Map(), tests);
  const newcomers = [...tests.keys()].filter((name) => !before.has(name));
  const isSplitIntoCases = (name: string) =>
    !tests.has(name) && newcomers.some((other) => other.startsWith(`${name}[`) || other.startsWith(`${name} > `));
  return [...before].flatMap(([name, status]) =>
    status !== "skipped" && (tests.get(name) ?? "skipped") === "skipped" && !isSplitIntoCases(name) ? [name] : [],
  );
}

/** The work's failing tests that fail on the base too, perhaps under another name. */
function knownFailures(base: StepRun, work: StepRun): string[] {
  const before = withNewNames(base.results?.tests ?? new Map(), work.results?.tests ?? new Map());
  // Tests with one title are numbered, so once one of them is gone the others cannot be told apart.
  const renumbered = new Set(switchedOff(base, work).map((name) => name.replace(/ \(#\d+\)$/, "")));
  return testsOf(work, "failed").filter((name) => before.get(name) === "failed" && !renumbered.has(name));
}

/** Why a step blocks the change; empty if its output says why. Null if it passes, or fails only as on the base. */
function blockingReason(base: StepRun, work: StepRun, editsTests: boolean): string | null {
  const ran = (run: StepRun) => testsOf(run, "passed").length + testsOf(run, "failed").length;
  const stillFailing = new Set(knownFailures(base, work));
  const [known, failing] = [testsOf(base, "failed"), testsOf(work, "failed")];
  // A passing step may include a new test that fails on purpose, because another test runs it and expects that.
  const newlyFailing = failing.filter((name) =>
    hasFailed(work) ? !stillFailing.has(name) : base.results?.tests.get(name) === "passed",
  );
  if (newlyFailing.length > 0) return listed("These tests fail, and do not on the base", newlyFailing);
  if (!hasFailed(work))
    return ran(base) > 0 && ran(work) === 0
      ? "It passed without running any of the tests that it runs on the base."
      : null;
  if (!hasFailed(base) || work.exitCode === null) return "";

  const errors = work.results?.errors ?? [];
  const newErrors = errors.filter((error) => !base.results?.errors.includes(error));
  if (newErrors.length > 0) return listed("These errors are new", newErrors);
  if (ran(work) < ran(base) && (!editsTests || ran(work) === 0)) {
    return listed("It ran fewer tests than on the base. Among those missing", switchedOff(base, work));
  }
  const isExplained =
    known.length === 0 ||
    (failing.length === 0 ? errors.length > 0 : failing.length < known.length || work.exitCode === base.exitCode);
  return isExplained ? null : "The tests that fail on the base do not explain its exit code.";
}

function summaryOf(run: StepRun): string {
  const count = (status: TestStatus) => `${testsOf(run, status).length} ${status}`;
  return run.results ? `Tests: ${count("passed")}, ${count("failed")}, ${count("skipped")}` : "";
}

/** What a step printed, under its name when CI has several. */
function describeStep(run: StepRun, { steps }: CiRun, length: number, ...remarks: string[]): string {
  const heading = steps.length > 1 ? `$ ${labelOf(run.step)}` : "";
  return [heading, ...remarks, clip(run.output.trim(), length), summaryOf(run)].filter(Boolean).join("\n");
}

function resultOf(command: string, tree: string, run: CiRun, faults: [StepRun, string][]): CheckResult {
  const details = faults.map(([step, why]) =>
    describeStep(step, run, OUTPUT_LENGTH.failed / Math.min(faults.length, 3), why),
  );
  const brief = (step: StepRun) =>
    describeStep(step, run, OUTPUT_LENGTH.passed, hasFailed(step) ? `It exited with ${step.exitCode}.` : "");
  const decisive = faults[0]?.[0] ?? run.steps.find(hasFailed);
  return {
    command,
    tree,
    passed: faults.length === 0,
    exit_code: decisive ? decisive.exitCode : 0,
    timed_out: run.steps.some(({ timedOut }) => timedOut),
    flaky: false,
    duration_ms: Math.round(durationOf(run.steps)),
    output: clip((faults.length > 0 ? details : run.steps.map(brief)).join("\n\n"), 2 * OUTPUT_LENGTH.failed),
  };
}

/** CI by its exit codes alone, as on the base. */
export function resultByExitCode(command: string, tree: string, run: CiRun): CheckResult {
  const failing = (step: StepRun) =>
    testsOf(step, "failed").length > 0 ? listed("These tests fail", testsOf(step, "failed")) : "";
  const faults = run.steps.filter(hasFailed).map((step): [StepRun, string] => [step, failing(step)]);
  const result = resultOf(command, tree, run, faults);
  return { ...result, flaky: result.passed && run.flaky.length > 0 };
}

/** The line of a step's output that most likely says why it failed. */
function causeOf({ output }: StepRun): string {
  const lines = output
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !/^at .*:\d+/.test(line));
  const line = lines.find((each) => /\b(\w*error|fatal|not found|no such)\b/i.test(each)) ?? lines.at(-1);
  return line === undefined ? "" : `: ${line.slice(0, LONGEST_CAUSE)}`;
}

interface Comparison {
  base: CiRun;
  work: CiRun;
  /** The change edits or deletes a test file, so it may rightly leave fewer tests. */
  editsTests: boolean;
}

/** Compares CI on the work with CI on the base. A failure that both have is listed, but does not block the change. */
export function judgeCi(command: string, tree: string, { base, work, editsTests }: Comparison): CheckResult {
  const pairs = work.steps.map((step, index): [StepRun, StepRun] => [base.steps[index] ?? step, step]);
  const checksNothing = failsWithoutTests(work) && (runsTests(command) || work.steps.every(hasFailed));
  const faults = pairs.flatMap(([before, after]): [StepRun, string][] => {
    const fault = blockingReason(before, after, editsTests) ?? (hasFailed(after) && checksNothing ? "" : null);
    return fault === null ? [] : [[after, fault]];
  });
  const tolerated = { ...work, steps: work.steps.filter((step) => !faults.some(([faulty]) => faulty === step)) };
  const flaky = work.flaky.filter((name) => !base.flaky.includes(name));
  const known = pairs.flatMap(([before, after]) => knownFailures(before, after));
  const gone = pairs.flatMap(([before, after]) => (tolerated.steps.includes(after) ? goneTests(before, after) : []));
  const notChecked = tolerated.steps.filter(hasFailed).flatMap((run) => {
    const check = labelOf(run.step);
    if (testsOf(run, "failed").length === 0)
      return [{ check, reason: `fails on the base too, with no failing test${causeOf(run)}` }];
    const errors = (run.results?.errors ?? []).map((error) => `has this error on the base too: ${error}`);
    const isCompound =
      invocationsIn(run.step.command).length > 1 ||
      /^(make|(ba)?sh) |^\S+\.sh\b|^\.?\/?scripts?\//.test(run.step.command);
    const masked = isCompound ? ["has known failures, which may hide a failure of its other commands"] : [];
    return [...errors, ...masked].map((reason) => ({ check, reason }));
  });
  const names = (all: string[]) => [...new Set(all)].slice(0, MAX_NAMES);
  const tests = {
    passed: countOf(work, "passed"),
    failed: countOf(work, "failed"),
    skipped: countOf(work, "skipped"),
    known_failures: names(known),
    switched_off: [...new Set(gone)].slice(0, MAX_GONE),
    switched_off_count: gone.length,
    flaky: names(flaky),
  };
  return {
    ...resultOf(command, tree, work, faults),
    flaky: faults.length === 0 && flaky.length > 0,
    ...(pairs.flat().some(({ results }) => results) && { tests }),
    ...(notChecked.length > 0 && { not_checked: notChecked.slice(0, MAX_NAMES) }),
  };
}

export const durationOf = (steps: StepRun[]) => steps.reduce((sum, { durationMs }) => sum + durationMs, 0);
