// CI and the criteria's commands in one shape, so that each can be run on a variant of the work.
import type { Run } from "../run/schema.js";
import { criteriaOf } from "../run/tasks.js";
import { headOf } from "../run/transitions.js";
import type { TestStatus } from "../workspace/results/runner.js";
import { isLinter, type Step } from "../workspace/shell.js";
import type { Checks } from "./checks.js";
import { durationOf, type CiRun } from "./ci-table.js";

export interface Suite {
  /** The ids of the criteria that have this command, or `CI`. */
  names: string[];
  steps: Step[];
  /** On the work. */
  tests: Map<string, TestStatus>;
  /** On the work, which of the steps exit with 0. The others have known failures. */
  passes: boolean[];
  isFlaky: boolean;
  durationMs: number;
}

export const testsIn = (run?: CiRun) => new Map(run?.steps.flatMap(({ results }) => [...(results?.tests ?? [])]));

/** CI without its linters, which would object to a variant's unused names and say nothing about its behaviour. */
export function ciSuite(work: CiRun): Suite {
  const runs = work.steps.filter(({ step, results }) => results !== null || !isLinter(step.command));
  return {
    names: ["CI"],
    steps: runs.map(({ step }) => step),
    tests: new Map([...testsIn(work)].filter(([name]) => !work.flaky.includes(name))),
    passes: runs.map(({ exitCode }) => exitCode === 0),
    isFlaky: work.flaky.length > 0,
    durationMs: durationOf(runs),
  };
}

export async function criterionSuite(checks: Checks, run: Run, command: string): Promise<Suite> {
  const [result] = await checks.runCommands(headOf(run), [command]);
  return {
    names: criteriaOf(run).flatMap((criterion) => (criterion.command === command ? [criterion.id] : [])),
    steps: [{ context: [], command }],
    tests: await checks.testsOf(headOf(run), command),
    passes: [result?.passed === true],
    isFlaky: result?.flaky === true,
    durationMs: result?.duration_ms ?? 0,
  };
}

/** The steps that pass on the work, and fail on this variant of it. */
export const brokenBy = ({ passes }: Suite, variant: CiRun) =>
  variant.steps.filter(({ exitCode }, index) => exitCode !== 0 && passes[index]);

/** A suite that takes longer than this on a variant is taken to hang there. */
export const patienceFor = ({ durationMs }: Suite) => 5 * durationMs + 10_000;
