import { runPlanner } from "../agent/planner.js";
import { commandsOf } from "../run/criteria.js";
import { Failure } from "../run/failure.js";
import { planProblems } from "../run/plan-check.js";
import type { Plan } from "../run/protocol.js";
import type { Run, Task } from "../run/schema.js";
import { replaceTask, successorsOf, withFreshIds } from "../run/task-graph.js";
import { recordResults, runChecks } from "./checks.js";
import { whileReading } from "./conversation.js";
import type { Job } from "./job.js";
import { headOf } from "./work-branch.js";

/** A task and the blocked tasks that it descends from, oldest first. */
function lineOf(run: Run, task: Task): Task[] {
  const parent = run.tasks.find(({ replaced_by }) => replaced_by.includes(task.task_id));
  return parent ? [...lineOf(run, parent), task] : [task];
}

function givingUp(line: Task[], reason: string): Failure {
  const tried = line.map((task) => `${task.task_id} (${task.title}), ${task.rounds} rounds:\n${task.rejection ?? ""}`);
  const advice = "Make the issue smaller or more precise, or use a stronger model, then start it again.";
  return new Failure("task_blocked", `${reason} The work is kept. ${advice}\n\n${tried.join("\n\n")}`);
}

/** Why the graph would not work with the proposal in the blocked task's place. */
function problemsOf(run: Run, blocked: Task, proposal: Plan): string[] {
  const inherited = blocked.acceptance_criteria;
  const tasks = proposal.tasks.map((task, index, all) =>
    // The task that comes last is given the blocked one's criteria, so it needs none of its own.
    index === all.length - 1 ? { ...task, acceptance_criteria: [...inherited, ...task.acceptance_criteria] } : task,
  );
  const own = planProblems({ ...proposal, tasks }, run.tasks);
  if (own.length > 0) return own;
  const trial = { tasks: structuredClone(run.tasks) };
  const successors = successorsOf(blocked, proposal.tasks);
  replaceTask(trial, blocked.task_id, successors);
  return planProblems(
    { ...proposal, tasks: successors },
    trial.tasks.filter((task) => !successors.includes(task)),
  );
}

/** Asks the planner to split a blocked task or to take another way. Its criteria are inherited, never rewritten. */
export async function replan(job: Job, blocked: Task): Promise<void> {
  const { run, config } = job;
  const line = lineOf(run, blocked);
  if (line.length > config.tasks.max_replans) {
    throw givingUp(
      line,
      `Task ${blocked.task_id} is blocked, and its ${config.tasks.max_replans} replans are used up.`,
    );
  }
  const distinct = (proposal: Plan) => ({ ...proposal, tasks: withFreshIds(run, proposal.tasks, blocked) });
  const outcome = await whileReading(job, "planner", headOf(run), (context) =>
    runPlanner(context, {
      issue: { title: run.title, body: run.body },
      commands: { setup: run.plan?.setup_command ?? null, ci: run.plan?.ci_command ?? null },
      replan: { run, blocked },
      judge: (proposal) => Promise.resolve(problemsOf(run, blocked, distinct(proposal)).join("\n") || null),
    }),
  );
  if (outcome.kind === "stopped") {
    throw givingUp(line, `Task ${blocked.task_id} is blocked, and the planner found no other way. ${outcome.reason}`);
  }

  const successors = successorsOf(blocked, distinct(outcome.value).tasks);
  const criteria = successors.flatMap((task) => task.acceptance_criteria);
  recordResults(criteria, "before", await runChecks(job, run.base_commit, commandsOf(criteria), { baseline: true }));
  await job.save(`replan ${blocked.task_id}`, (saved) => {
    replaceTask(saved, blocked.task_id, structuredClone(successors));
    if (saved.plan) saved.plan.constraints = [...new Set([...saved.plan.constraints, ...outcome.value.constraints])];
  });
  job.say(`task ${blocked.task_id} is replaced by ${successors.map(({ task_id }) => task_id).join(", ")}`);
}
