import { Failure } from "../../base/failure.js";
import { chooseProfile } from "../../features/profiles/choose.js";
import type { RunRequest } from "../../features/queue/requests.js";
import { admit } from "../../pipeline/admit.js";
import { openJob, type Job } from "../../pipeline/stages.js";
import { recordStop } from "../../pipeline/stop.js";
import { runSchema, type Run } from "../../run/schema.js";
import { enterPhase, succeed } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import { commandsByManifests } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";

const TASK_ID = "issue";

/** The issue stands in for a plan: it is the one task, and has no acceptance criteria. */
async function assignIssue({ repo, config, writer, profiles }: Job): Promise<void> {
  const { title, base_commit } = writer.run;
  const { setup, ci } = await commandsByManifests(await Project.at(repo.git, base_commit), config);
  const profile = await chooseProfile(repo.git, profiles, config, writer.run);
  const task = { task_id: TASK_ID, title, acceptance_criteria: [], status: "in_progress" };
  await writer.save("single pass", (run) => {
    run.profile = profile;
    run.plan = { summary: title, constraints: [], decisions: [], setup_command: setup, ci_command: ci };
    run.tasks = runSchema.shape.tasks.parse([task]);
    enterPhase(run, "executing", new Date());
  });
}

async function converse(job: Job): Promise<void> {
  const { repo, writer, workspaces, executor } = job;
  const base = writer.run.base_commit;
  await (await workspaces.forBase()).setUp();
  await assignIssue(job);
  const { tracer, outcome, work } = await executor.converse({
    taskId: TASK_ID,
    from: base,
    parent: base,
    check: () => Promise.resolve([]),
    salvage() {},
  });
  if (outcome.kind === "stopped") {
    tracer.end("stopped", "", [outcome.reason]);
    throw new Failure("task_blocked", outcome.reason);
  }
  const { execution_status: status, context_summary, errors } = outcome.value;
  tracer.end(status, context_summary.done, errors);
  if (status !== "success") throw new Failure("task_blocked", `The executor reported \`${status}\`.`);
  if (work.tree === (await repo.git.treeOf(base))) {
    throw new Failure("no_change", "The executor reported success, and changed nothing.");
  }
  await repo.git.text(["update-ref", `refs/heads/${writer.run.branch}`, work.commit]);
  await writer.release("offer", (run) => {
    for (const task of run.tasks) task.status = "completed";
    succeed(run, null, new Date());
  });
}

/**
 * The baseline that the pipeline is compared with: one executor conversation, whose report of success is not checked.
 * It is a run like any other, with the same prompt, tools, sandbox, budget and traces. Its change is left on the run's
 * branch.
 */
export async function singlePass(host: Host, request: RunRequest, settings: Settings): Promise<Run> {
  const { run, claim } = await admit(host, request, settings);
  if (claim === null) return run;
  const job = openJob(host, claim, settings.config);
  try {
    await converse(job).catch((error: unknown) => recordStop(job, error));
    return claim.run;
  } finally {
    await job.dispose();
  }
}
