import type { Config } from "../../config/schema.js";
import { isUnrunnable } from "../../run/unrunnable.js";
import { packageScript } from "../../workspace/ecosystems/node.js";
import type { Project } from "../../workspace/project.js";
import { labelOf, stepsOf, wordsOf, type Step } from "../../workspace/shell/steps.js";
import type { Workspaces } from "../../workspace/workspaces.js";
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
      done.push({ ...result, step });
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

/**
 * CI on a base. It runs as one script, as it was written. Only if that fails is it cut into steps, so that one
 * failure hides no later check. The work then gets the same steps.
 */
export async function runCiOnBase(site: CiSite, project: Project, commit: string, command: string): Promise<CiRun> {
  const whole = { context: [], command };
  const first = await runSteps(site, commit, [whole]);
  const [run] = first.steps;
  if (!run || run.exitCode === 0 || run.timedOut) return first;

  const steps = stepsOf(command);
  if (steps.length <= 1 && (await restOfScript(project, steps[0] ?? whole)).length === 0) {
    const mayPass = site.settings.retries > 0 && !isUnrunnable(run.exitCode);
    return mayPass ? withRerun(first, await runSteps(site, commit, [whole])) : first;
  }
  const second = await runSteps(site, commit, steps, (failed) => restOfScript(project, failed));
  const passed = new Set(second.steps.flatMap((step) => testsOf(step, "passed")));
  return { ...second, flaky: testsOf(run, "failed").filter((name) => passed.has(name)) };
}
