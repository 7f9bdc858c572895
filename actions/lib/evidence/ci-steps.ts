import { plainOutput } from "../base/terminal.js";
import type { Config } from "../config/schema.js";
import { isUnrunnable, type CommandSource } from "../run/check-commands.js";
import { packageScript } from "../workspace/ecosystems/node.js";
import type { Project } from "../workspace/project.js";
import { labelOf, stepsOf, wordsOf, type Step } from "../workspace/shell.js";
import type { Workspaces } from "../workspace/workspaces.js";
import { durationOf, testsOf, withRerun, type CiRun, type StepRun } from "./ci-table.js";

/** Where CI runs. */
export interface CiContext {
  workspaces: Workspaces;
  settings: Config["ci"];
  /** The files that CI writes are added to this set. */
  leftovers: Set<string>;
  announce(step: string): void;
}

const MAX_STEPS = 100;
/** Rerunning an expected failure only shows whether it is flaky, which is not worth a longer wait than this. */
export const RERUN_MS = 60_000;

/** Runs every step, even after one fails. `stepsAfterFailure` may insert more steps after a failed one. */
export function runSteps(
  { workspaces, settings, leftovers, ...ci }: CiContext,
  commit: string,
  steps: Step[],
  stepsAfterFailure?: (failedSteps: Step) => Promise<Step[]>,
): Promise<CiRun> {
  return workspaces.inCheckout(commit, leftovers, async (run) => {
    const deadline = Date.now() + settings.timeout_ms;
    const pending = [...steps];
    const done: StepRun[] = [];
    for (let step = pending.shift(); step && !done.at(-1)?.timedOut; step = pending.shift()) {
      ci.announce(labelOf(step));
      const options = { timeoutMs: Math.max(1, deadline - Date.now()), reports: settings.reports };
      const result = await run([...step.context, step.command].join("\n"), options);
      done.push({ ...result, output: plainOutput(result.output), step });
      if (result.exitCode !== 0 && stepsAfterFailure && done.length < MAX_STEPS)
        pending.unshift(...(await stepsAfterFailure(step)));
    }
    return { steps: done, flaky: [] };
  });
}

/** A package script such as `lint && jest && tsd` ends at its first failure too, so its later commands become steps. */
async function restOfScript(project: Project, { context, command }: Step): Promise<Step[]> {
  const folder = context.findLast((line) => line.startsWith("cd "))?.replace(/^cd '?(\.\/)?|'$/g, "");
  const script = await packageScript(folder ? project.within(folder) : project, wordsOf(command));
  const programs = 'export PATH="$PWD/node_modules/.bin:$PATH"';
  return stepsOf(script ?? "")
    .slice(1)
    .map((step) => ({ ...step, context: [...context, programs, ...step.context] }));
}

/** Lines that share a daemon or `/tmp` work only as one script. Inferred commands usually began as separate steps. */
const mayShareState = (command: string, source?: CommandSource) =>
  source?.kind !== "manifest" && (source?.kind !== "workflow" || /[^&]& *$|daemon|\/tmp\b|RUNNER_TEMP/m.test(command));

/**
 * Runs CI on a base, split into steps so that one failure cannot hide a later check. A script whose lines may share
 * state is split only after it has failed as a whole. CI on the work then uses the same steps.
 */
export async function runCiOnBase(
  ci: CiContext,
  project: Project,
  commit: string,
  command: string,
  source?: CommandSource,
): Promise<CiRun> {
  const whole = { context: [], command };
  const steps = stepsOf(command);
  const canSplit = steps.length > 1 || (await restOfScript(project, steps[0] ?? whole)).length > 0;
  const inSteps = () => runSteps(ci, commit, steps, (step) => restOfScript(project, step));
  const isSplit = canSplit && !mayShareState(command, source);
  const first = await (isSplit ? inSteps() : runSteps(ci, commit, [whole]));
  const failedSteps = first.steps.filter(({ exitCode }) => exitCode !== 0);
  if (failedSteps.length === 0 || failedSteps.some(({ timedOut }) => timedOut)) return first;

  if (canSplit && !isSplit) {
    const second = await inSteps();
    const passed = new Set(second.steps.flatMap((step) => testsOf(step, "passed")));
    return {
      ...second,
      flaky: failedSteps.flatMap((step) => testsOf(step, "failed")).filter((name) => passed.has(name)),
    };
  }
  // Among steps, only a failing test is worth the time of running them all again.
  const mayFlake = (run: StepRun) => (isSplit ? testsOf(run, "failed").length > 0 : !isUnrunnable(run.exitCode));
  const last = first.steps.findLastIndex((run) => failedSteps.includes(run) && mayFlake(run));
  const toRerun = first.steps.slice(0, last + 1);
  const isSlow = isSplit && durationOf(toRerun) > RERUN_MS;
  if (last < 0 || isSlow || ci.settings.retries === 0) return first;
  const rerunSteps = toRerun.map(({ step }) => step);
  return withRerun(first, await runSteps(ci, commit, rerunSteps));
}
