import { Failure } from "../../base/failure.js";
import { changesBetween } from "../../git/commits.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { originText } from "../../run/check-commands.js";
import { isTestPath } from "../../run/check-edits.js";
import type { CheckResult } from "../../run/schema.js";
import { Project } from "../../workspace/project.js";
import type { Job } from "../job/job.js";
import { keepBaseCi, keptBaseCi } from "./base-results.js";
import { describeFailures } from "./checks.js";
import { runCiOnBase, runSteps, type CiSite } from "./ci-runs.js";
import { judgeCi, plainResult, withRerun, type CiRun } from "./ci-table.js";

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
