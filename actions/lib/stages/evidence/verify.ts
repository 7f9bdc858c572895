import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { checksText } from "../../report/ci.js";
import { typeOf } from "../../run/analysis.js";
import { originText } from "../../run/check-commands.js";
import { isRecheck } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { commandsOf, criteriaOf } from "../../run/tasks.js";
import { enterPhase, headOf, setNotice } from "../../run/transitions.js";
import type { Job } from "../job/job.js";
import { forgetBaseResults } from "./base-results.js";
import { dropBuildOutput } from "./build-output.js";
import { describeFailures, recordResults, runChecks } from "./checks.js";
import { runCi } from "./ci.js";
import { ownChecks } from "./own-checks.js";
import { measureProof } from "./proof.js";

const LONGEST_DETAIL = 16_000;
const CI_SKIPPED = "CI did not run: ci.paths_ignore covers every changed file.";

/** Every criterion and CI on one commit, so that no task can undo another unseen. */
export async function checkEverything(job: Job, commit: string, base = job.run.base_commit) {
  const ci = await runCi(job, commit, base);
  const results = await runChecks(job, commit, commandsOf(criteriaOf(job.run)), { base });
  const failures = describeFailures([...(await ownChecks(job, commit, base)), ...results, ci]);
  const record = (run: Run) => {
    recordResults(criteriaOf(run), "after", results);
    run.ci = ci;
    setNotice(run, CI_SKIPPED, ci === null && Boolean(run.plan?.ci_command));
  };
  return { failures: failures && clip(failures, LONGEST_DETAIL), record };
}

async function conflictMarkers(job: Job): Promise<string | null> {
  const left: string[] = [];
  for (const path of job.run.fix?.conflicts ?? []) {
    const content = await job.host.git.readFile(headOf(job.run), path);
    if (/^(<{7}|>{7}) [0-9a-f]{40}/m.test(content?.toString() ?? "")) left.push(path);
  }
  return left.length === 0 ? null : `These files still hold conflict markers: ${left.join(", ")}`;
}

async function requireChange({ host, run }: Job): Promise<void> {
  if ((await host.git.treeOf(headOf(run))) !== (await host.git.treeOf(run.base_commit))) return;
  const advice = "If the issue asks for a change, say more exactly what is missing, then start it again.";
  throw new Failure("no_change", `The executor changed nothing, so there is no pull request to open. ${advice}`);
}

/**
 * The gate before every review: green goes on to it, and red goes back to the executor a bounded number of times.
 * A recheck has no fixer, and goes on either way.
 */
export async function verify(job: Job): Promise<void> {
  if (typeOf(job.run) !== "RESEARCH") await requireChange(job);
  const checked = await checkEverything(job, headOf(job.run));
  if (await dropBuildOutput(job)) return;
  const failures = (await conflictMarkers(job)) ?? checked.failures;

  if (failures === null || isRecheck(job.run.follow.current)) {
    const recordProof = await measureProof(job);
    await job.save(failures === null ? "checks pass" : "checks fail", (run) => {
      checked.record(run);
      recordProof(run);
      run.fix = failures === null ? null : { cause: "checks", detail: failures, conflicts: [], rounds: 0 };
      run.unclaimed_paths = [];
      enterPhase(run, "reviewing", new Date());
    });
    return job.say(failures === null ? checksText(job.run) : "the checks fail");
  }

  const { fix } = job.run;
  const rounds = fix === null || fix.cause === "review" || fix.cause === "request" ? 0 : fix.rounds;
  job.claim.defer(checked.record);
  job.host.log.detail("The failing checks", failures);
  if (rounds >= job.config.ci.max_fixes) {
    await forgetBaseResults(job);
    const summary = `The checks still fail after the fixer's last round (ci.max_fixes is ${rounds}). The work is kept.`;
    const origin = originText(job.commands);
    const guess = origin && ` If CI${origin} is wrong for this repository, set ci.command.`;
    throw new Failure("ci_failed", `${summary}${guess}\n\n${failures}`);
  }
  await job.save("checks fail", (run) => {
    const detail = `On a clean checkout of the work, these commands fail:\n\n${failures}`;
    run.fix = { cause: "checks", detail, objection: fix?.objection, conflicts: fix?.conflicts ?? [], rounds };
    enterPhase(run, "fixing", new Date());
  });
  job.say("the checks fail, so the work goes back to the executor");
}
