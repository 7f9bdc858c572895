import { Failure } from "../../base/failure.js";
import { chooseProfile } from "../../features/profiles/choose.js";
import type { Request } from "../../features/queue/requests.js";
import { admit } from "../../pipeline/admit.js";
import { seatExecutor } from "../../pipeline/executor-round.js";
import { setAside } from "../../pipeline/stop.js";
import { runSchema, type Run } from "../../run/schema.js";
import { enterPhase, succeed } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { Job } from "../../runtime/run-writer.js";
import type { Settings } from "../../runtime/settings.js";
import { commandsByManifests } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";

const TASK_ID = "issue";

/** The issue stands in for a plan: it is the one task, and has no acceptance criteria. */
async function assignIssue(job: Job): Promise<void> {
  const { title, base_commit } = job.run;
  const { setup, ci } = await commandsByManifests(await Project.at(job.host.git, base_commit), job.config);
  const profile = await chooseProfile(job);
  const task = { task_id: TASK_ID, title, acceptance_criteria: [], status: "in_progress" };
  await job.save("single pass", (run) => {
    run.profile = profile;
    run.plan = { summary: title, constraints: [], decisions: [], setup_command: setup, ci_command: ci };
    run.tasks = runSchema.shape.tasks.parse([task]);
    enterPhase(run, "executing", new Date());
  });
}

async function converse(job: Job): Promise<void> {
  const { issue_id, base_commit: base } = job.run;
  await (await job.workspaces()).setUp();
  await assignIssue(job);
  const { tracer, outcome, work } = await seatExecutor(job, {
    trigger: { run_id: issue_id, task_id: TASK_ID },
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
  if (work.tree === (await job.host.git.treeOf(base))) {
    throw new Failure("no_change", "The executor reported success, and changed nothing.");
  }
  await job.host.git.text(["update-ref", `refs/heads/${job.run.branch}`, work.commit]);
  await job.release("offer", (run) => {
    for (const task of run.tasks) task.status = "completed";
    succeed(run, null, new Date());
  });
}

/**
 * What the pipeline is compared with: one executor conversation, taken at its word. It is a run like any other, so
 * it has the same prompt, tools, sandbox, budget and traces, and leaves what it offers on the run's branch.
 */
export async function singlePass(host: Host, request: Request, settings: Settings): Promise<Run> {
  const { run, claim } = await admit(host, request, settings);
  if (claim === null) return run;
  const job = new Job(host, claim, settings.config);
  try {
    await converse(job).catch((error: unknown) => setAside(job, job.signal.aborted ? job.signal.reason : error));
    return job.run;
  } finally {
    await job.close();
  }
}
