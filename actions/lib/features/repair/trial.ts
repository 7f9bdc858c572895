import { shellWord } from "../../base/text.js";
import { describeFailures } from "../../evidence/checks.js";
import {
  brokenSteps,
  countOf,
  failsWithoutTests,
  plainResult,
  ranTests,
  testsOf,
  type CiRun,
} from "../../evidence/ci-table.js";
import { isTestPath, TEST_PATH } from "../../evidence/test-paths.js";
import type { Commands } from "../../run/check-commands.js";
import type { Project } from "../../workspace/project.js";
import { SetupFailure } from "../../workspace/setup/base-setup.js";
import { labelOf, runsTests, scriptOf, type Step } from "../../workspace/shell.js";

/** How one set of commands went on the base. */
export interface Trial {
  commands: Commands;
  setupFailure: SetupFailure | null;
  /** Null when there is no CI command, or setup failed. */
  ci: CiRun | null;
  /** It passes even when every test file is broken. */
  isHollow: boolean;
}

/** Sets the base up for the commands, and runs a script there as CI. It throws setup's failure. */
export type Measure = (commands: Commands, script: string | null) => Promise<CiRun | null>;

async function measured(commands: Commands, measure: Measure): Promise<Trial> {
  try {
    return { commands, setupFailure: null, ci: await measure(commands, commands.ci), isHollow: false };
  } catch (error) {
    if (error instanceof SetupFailure) return { commands, setupFailure: error, ci: null, isHollow: false };
    throw error;
  }
}

export const hasRunTests = ({ ci, isHollow }: Trial) => ci !== null && ranTests(ci) && !isHollow;

/** The steps, after a syntax error, in any language, has been put into each file that `list` prints. */
export function afterBreaking(list: string, steps: Step[]): string {
  return `{\n${list} | while IFS= read -rd '' file; do echo ')(' >"./$file" || :; done\n${scriptOf(steps)}\n}`;
}

/** A guess that gives no result by test must show that it runs tests at all, by failing once they are broken. */
export async function tryCommands(
  commands: Commands,
  { measure, project }: { measure: Measure; project: Project },
): Promise<Trial> {
  const trial = await measured(commands, measure);
  const { ci } = trial;
  const isByExitCode = ci !== null && ranTests(ci) && countOf(ci, "passed") + countOf(ci, "failed") === 0;
  if (!isByExitCode || commands.sources.ci.kind === "config" || ![...project.files.keys()].some(isTestPath))
    return trial;
  const green = ci.steps.filter(({ exitCode }) => exitCode === 0).map(({ step }) => step);
  const broken = await measure(commands, afterBreaking(`git ls-files -z | grep -zE ${shellWord(TEST_PATH)}`, green));
  return { ...trial, isHollow: broken?.steps.every(({ exitCode }) => exitCode === 0) ?? false };
}

/** Tests that are known only by an exit code count as one. */
export function passedTests(trial: Trial): number {
  const [passed, failed] = trial.ci ? [countOf(trial.ci, "passed"), countOf(trial.ci, "failed")] : [0, 0];
  return passed + failed === 0 ? Number(hasRunTests(trial)) : passed;
}

/** With this, no change could be shown to pass. Steps that never were tests may be lost, if an inferred CI has others. */
export function isUnusable({ commands: { ci: command, sources }, setupFailure, ci }: Trial): boolean {
  if (setupFailure || !ci || !failsWithoutTests(ci)) return setupFailure !== null;
  return sources.ci.kind === "config" || runsTests(command ?? "") || brokenSteps(ci).length === ci.steps.length;
}

export const brokenLabels = ({ ci }: Trial) => (ci ? brokenSteps(ci).map(({ step }) => labelOf(step)) : []);

/** The steps that are broken, and the tests that fail. */
export function failingIn(trial: Trial): string[] {
  return [...brokenLabels(trial), ...(trial.ci?.steps.flatMap((step) => testsOf(step, "failed")) ?? [])];
}

/** What failed, with its output; null when nothing did. */
export function failureOf({ commands, setupFailure, ci }: Trial): string | null {
  return setupFailure?.message ?? describeFailures([ci && plainResult(commands.ci ?? "", "", ci)]);
}
