import { stripVTControlCharacters } from "node:util";
import type { Config } from "../config/schema.js";
import { isUnrunnable, type Source } from "../run/check-commands.js";
import { packageScript } from "../workspace/ecosystems/node.js";
import type { Project } from "../workspace/project.js";
import { labelOf, stepsOf, wordsOf, type Step } from "../workspace/shell.js";
import type { Workspaces } from "../workspace/workspaces.js";
import { testsOf, withRerun, type CiRun, type StepRun } from "./ci-table.js";

/** Where CI runs. */
export interface CiSite {
  workspaces: Workspaces;
  settings: Config["ci"];
  /** Gains the files that CI writes. */
  leftovers: Set<string>;
  announce(step: string): void;
}

const MOST_STEPS = 100;
/** A rerun on the base only tells flaky tests from known failures, which is not worth a longer wait. */
const RERUN_MS = 60_000;

/** Every step runs, whether or not an earlier one failed. `after` may add steps behind one that did. */
export function runSteps(
  { workspaces, settings, leftovers, ...site }: CiSite,
  commit: string,
  steps: Step[],
  after?: (failed: Step) => Promise<Step[]>,
): Promise<CiRun> {
  return workspaces.inCheckout(commit, leftovers, async (run) => {
    const deadline = Date.now() + settings.timeout_ms;
    const due = [...steps];
    const done: StepRun[] = [];
    for (let step = due.shift(); step && !done.at(-1)?.timedOut; step = due.shift()) {
      site.announce(labelOf(step));
      const options = { timeoutMs: Math.max(1, deadline - Date.now()), reports: settings.reports };
      const result = await run([...step.context, step.command].join("\n"), options);
      done.push({ ...result, output: stripVTControlCharacters(result.output), step });
      if (result.exitCode !== 0 && after && done.length < MOST_STEPS) due.unshift(...(await after(step)));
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

/** Lines that share a daemon or `/tmp` work only in one script. Inferred ones were steps to begin with. */
const mayShareState = (command: string, source?: Source) =>
  source?.kind !== "manifest" && (source?.kind !== "workflow" || /[^&]& *$|daemon|\/tmp\b|RUNNER_TEMP/m.test(command));

/**
 * CI on a base, in steps where one failure could hide a later check. A script that may share state is cut only once it
 * has failed whole. The work then gets the same steps.
 */
export async function runCiOnBase(
  site: CiSite,
  project: Project,
  commit: string,
  command: string,
  source?: Source,
): Promise<CiRun> {
  const whole = { context: [], command };
  const steps = stepsOf(command);
  const canBeCut = steps.length > 1 || (await restOfScript(project, steps[0] ?? whole)).length > 0;
  const inSteps = () => runSteps(site, commit, steps, (failed) => restOfScript(project, failed));
  const isCut = canBeCut && !mayShareState(command, source);
  const first = await (isCut ? inSteps() : runSteps(site, commit, [whole]));
  const red = first.steps.filter(({ exitCode }) => exitCode !== 0);
  if (red.length === 0 || red.some(({ timedOut }) => timedOut)) return first;

  if (canBeCut && !isCut) {
    const second = await inSteps();
    const passed = new Set(second.steps.flatMap((step) => testsOf(step, "passed")));
    return { ...second, flaky: red.flatMap((step) => testsOf(step, "failed")).filter((name) => passed.has(name)) };
  }
  // Among steps, only a failing test is worth the time of running them all again.
  const mayFlake = (run: StepRun) => (isCut ? testsOf(run, "failed").length > 0 : !isUnrunnable(run.exitCode));
  const last = first.steps.findLastIndex((run) => red.includes(run) && mayFlake(run));
  const isSlow =
    isCut && first.steps.slice(0, last + 1).reduce((sum, { durationMs }) => sum + durationMs, 0) > RERUN_MS;
  if (last < 0 || isSlow || site.settings.retries === 0) return first;
  return withRerun(
    first,
    await runSteps(
      site,
      commit,
      first.steps.slice(0, last + 1).map(({ step }) => step),
    ),
  );
}
