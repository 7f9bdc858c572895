import { shellWord } from "../../base/text.js";
import { describeFailures } from "../../evidence/checks.js";
import {
  brokenSteps,
  countOf,
  failsWithoutTests,
  ranTests,
  resultByExitCode,
  testsOf,
  type CiRun,
} from "../../evidence/ci-table.js";
import { isTestPath, TEST_PATH } from "../../evidence/test-paths.js";
import type { Commands } from "../../run/check-commands.js";
import type { Project } from "../../workspace/project.js";
import { SetupFailure } from "../../workspace/setup/base-setup.js";
import { labelOf, runsTests, scriptOf, type Step } from "../../workspace/shell.js";

/** The result of running one set of commands on the base. */
export interface CommandTrial {
  commands: Commands;
  setupFailure: SetupFailure | null;
  /** Null when there is no CI command, or setup failed. */
  ci: CiRun | null;
  /** CI passes even when every test file is broken, so it does not really run the tests. */
  ignoresTests: boolean;
}

/** Sets up the base with the commands, and runs `script` there as CI. Throws a SetupFailure if setup fails. */
export type Measure = (commands: Commands, script: string | null) => Promise<CiRun | null>;

async function runOnBase(commands: Commands, measure: Measure): Promise<CommandTrial> {
  try {
    return { commands, setupFailure: null, ci: await measure(commands, commands.ci), ignoresTests: false };
  } catch (error) {
    if (error instanceof SetupFailure) return { commands, setupFailure: error, ci: null, ignoresTests: false };
    throw error;
  }
}

export const hasRunTests = ({ ci, ignoresTests }: CommandTrial) => ci !== null && ranTests(ci) && !ignoresTests;

/** A script that overwrites each file that `list` prints with a syntax error in any language, then runs the steps. */
export function afterBreaking(list: string, steps: Step[]): string {
  return `{\n${list} | while IFS= read -rd '' file; do echo ')(' >"./$file" || :; done\n${scriptOf(steps)}\n}`;
}

/**
 * Runs commands on the base. If an inferred CI reports no individual test results, it is run again with the test files
 * broken, and must then fail to show that it runs tests at all.
 */
export async function tryCommands(
  commands: Commands,
  { measure, project }: { measure: Measure; project: Project },
): Promise<CommandTrial> {
  const trial = await runOnBase(commands, measure);
  const { ci } = trial;
  const isByExitCode = ci !== null && ranTests(ci) && countOf(ci, "passed") + countOf(ci, "failed") === 0;
  if (!isByExitCode || commands.sources.ci.kind === "config" || ![...project.files.keys()].some(isTestPath))
    return trial;
  const green = ci.steps.filter(({ exitCode }) => exitCode === 0).map(({ step }) => step);
  const broken = await measure(commands, afterBreaking(`git ls-files -z | grep -zE ${shellWord(TEST_PATH)}`, green));
  return { ...trial, ignoresTests: broken?.steps.every(({ exitCode }) => exitCode === 0) ?? false };
}

/** A suite that reports only an exit code counts as one test. */
export function passedTests(trial: CommandTrial): number {
  const [passed, failed] = trial.ci ? [countOf(trial.ci, "passed"), countOf(trial.ci, "failed")] : [0, 0];
  return passed + failed === 0 ? Number(hasRunTests(trial)) : passed;
}

/**
 * Whether these commands could never show that a change passes. An inferred CI that runs no tests is still usable as
 * long as one of its steps works.
 */
export function isUnusable({ commands: { ci: command, sources }, setupFailure, ci }: CommandTrial): boolean {
  if (setupFailure || !ci || !failsWithoutTests(ci)) return setupFailure !== null;
  return sources.ci.kind === "config" || runsTests(command ?? "") || brokenSteps(ci).length === ci.steps.length;
}

export const brokenLabels = ({ ci }: CommandTrial) => (ci ? brokenSteps(ci).map(({ step }) => labelOf(step)) : []);

/** The steps that are broken, and the tests that fail. */
export function failingParts(trial: CommandTrial): string[] {
  return [...brokenLabels(trial), ...(trial.ci?.steps.flatMap((step) => testsOf(step, "failed")) ?? [])];
}

/** Describes what failed, with its output. Null when nothing did. */
export function failureOf({ commands, setupFailure, ci }: CommandTrial): string | null {
  return setupFailure?.message ?? describeFailures([ci && resultByExitCode(commands.ci ?? "", "", ci)]);
}
