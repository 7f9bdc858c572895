import { runPlanner } from "../agent/roles/planner.js";
import { Failure } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import { recordResults, type Checks } from "../evidence/checks.js";
import { replanProblems } from "../run/plan-rules.js";
import type { Plan } from "../run/protocol.js";
import type { Task } from "../run/schema.js";
import { commandsOf, familyOf, replaceTask, successorsOf, withFreshIds } from "../run/tasks.js";
import { headOf } from "../run/transitions.js";
import type { AgentRunner } from "../runtime/agent-runner.js";
import type { RunWriter } from "../runtime/run-writer.js";

function givingUp(family: Task[], reason: string): Failure {
  const tried = family
    .filter(({ status }) => status === "blocked")
    .map((task) => `${task.task_id} (${task.title}), ${task.rounds} rounds:\n${task.rejection ?? ""}`);
  const advice = "Make the issue smaller or more precise, or use a stronger model, then start it again.";
  return new Failure("task_blocked", `${reason} ${advice}\n\n${tried.join("\n\n")}`);
}

export interface ReplanParts {
  config: Config;
  writer: RunWriter;
  checks: Checks;
  agents: AgentRunner;
}

/** Asks the planner to split a blocked task or to take another way. Its criteria are inherited, never rewritten. */
export async function replan({ config, writer, checks, agents }: ReplanParts, blocked: Task): Promise<void> {
  const { run } = writer;
  const family = familyOf(run, blocked);
  const replans = family.filter(({ replaced_by }) => replaced_by.length > 0).length;
  if (replans >= config.tasks.max_replans) {
    throw givingUp(
      family,
      `Task ${blocked.task_id} is blocked, and no replan is left (tasks.max_replans is ${config.tasks.max_replans}).`,
    );
  }
  const distinct = (proposal: Plan) => ({ ...proposal, tasks: withFreshIds(run, proposal.tasks, blocked) });
  const outcome = await agents.read(
    { role: "planner", purpose: `replan of ${blocked.task_id}`, commit: headOf(run) },
    (context) =>
      runPlanner(context, {
        issue: { title: run.title, body: run.body },
        commands: { setup: run.plan?.setup_command ?? null, ci: run.plan?.ci_command ?? null },
        replan: { run, blocked },
        judge: (proposal) => Promise.resolve(replanProblems(run, blocked, distinct(proposal)).join("\n") || null),
      }),
  );
  if (outcome.kind === "stopped") {
    throw givingUp(family, `Task ${blocked.task_id} is blocked, and the planner found no other way. ${outcome.reason}`);
  }

  const successors = successorsOf(blocked, distinct(outcome.value).tasks);
  const criteria = successors.flatMap((task) => task.acceptance_criteria);
  recordResults(
    criteria,
    "before",
    await checks.runCommands(run.base_commit, commandsOf(criteria), { baseline: true }),
  );
  await writer.save(`replan ${blocked.task_id}`, (saved) => {
    replaceTask(saved, blocked.task_id, structuredClone(successors));
    if (saved.plan === null) return;
    saved.plan.constraints = [...new Set([...saved.plan.constraints, ...outcome.value.constraints])];
    saved.plan.decisions.push(...outcome.value.decisions);
  });
  writer.say(`task ${blocked.task_id} is replaced by ${successors.map(({ task_id }) => task_id).join(", ")}`);
}
