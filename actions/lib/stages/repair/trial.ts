import type { Commands } from "../../run/check-commands.js";
import { SetupFailure } from "../../workspace/base-setup.js";
import { runsTests } from "../../workspace/shell/runs-tests.js";
import { brokenSteps, countOf, failsWithoutTests, plainResult, ranTests, type CiRun } from "../evidence/ci-table.js";
import { describeFailures } from "../evidence/checks.js";

/** How one set of commands went on the base. */
export interface Trial {
  commands: Commands;
  setupFailure: SetupFailure | null;
  /** Null when there is no CI command, or setup failed. */
  ci: CiRun | null;
}

/** Sets the base up for the commands, and runs their CI. It throws setup's failure. */
export type Measure = (commands: Commands) => Promise<CiRun | null>;

export async function tryCommands(commands: Commands, measure: Measure): Promise<Trial> {
  try {
    return { commands, setupFailure: null, ci: await measure(commands) };
  } catch (error) {
    if (error instanceof SetupFailure) return { commands, setupFailure: error, ci: null };
    throw error;
  }
}

export const hasRunTests = ({ ci }: Trial) => ci !== null && ranTests(ci);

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

/** What failed, with its output; null when nothing did. */
export function failureOf({ commands, setupFailure, ci }: Trial): string | null {
  return setupFailure?.message ?? describeFailures([ci && plainResult(commands.ci ?? "", "", ci)]);
}
