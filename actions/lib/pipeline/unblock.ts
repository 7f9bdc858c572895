// What a blocked task tries once the arbiter has upheld its checks: a stronger model, then a new plan, then a person.
// An executor's suggestion can bring the new plan forward.
import { distance } from "fastest-levenshtein";
import { runPlanner } from "../agent/roles/planner.js";
import { Failure } from "../base/failure.js";
import { recordResults } from "../evidence/checks.js";
import { brokenCommandJudge } from "../evidence/faulty-commands.js";
import { deadlock } from "../features/arbiter/arbitrate.js";
import { diffText } from "../git/commits.js";
import { counted } from "../report/wording.js";
import { fileDispute } from "../run/amendments.js";
import { replanProblems } from "../run/plan-rules.js";
import type { Plan } from "../run/protocol.js";
import type { Criterion, Task } from "../run/schema.js";
import {
  commandsOf,
  familyOf,
  replaceTask,
  statusAfterFailure,
  successorsOf,
  taskById,
  withFreshIds,
} from "../run/tasks.js";
import { headOf } from "../run/transitions.js";
import type { RunWriter } from "../runtime/run-writer.js";
import { escalateTask, mayEscalate } from "./escalate.js";
import type { ExecuteParts } from "./fix.js";

const MORE_ROUNDS = { status: "failed", failures_in_a_row: 0 } as const;

export async function unblock(parts: ExecuteParts, blocked: Task): Promise<void> {
  const { config, writer } = parts;
  const { last_failure: failure } = blocked;
  if (blocked.suggested_replan === "due") return replan(parts, blocked);
  if (mayEscalate(config, blocked)) return escalateTask(parts, blocked);
  const replaced = familyOf(writer.run, blocked).filter(({ replaced_by }) => replaced_by.length > 0);
  const { max_replans: most } = config.tasks;
  if (replaced.length >= most) throw giveUp(writer, blocked, `no replan is left (tasks.max_replans is ${most}).`);
  if (failure && replaced.some(({ last_failure }) => last_failure === failure))
    throw giveUp(writer, blocked, "a new plan changed nothing.");
  await replan(parts, blocked);
}

const failingOf = ({ acceptance_criteria }: Task) => acceptance_criteria.filter(({ after }) => after?.passed === false);

function giveUp(writer: RunWriter, blocked: Task, reason: string): Failure {
  const tried = familyOf(writer.run, blocked)
    .filter(({ status }) => status === "blocked")
    .map((task) => `${task.task_id} (${task.title}), ${counted(task.rounds, "round")}:\n${task.rejection ?? ""}`)
    .join("\n\n");
  const disputed = deadlock(writer.run, failingOf(blocked), tried);
  // A person who sides with the check resumes the run, and the task then gets more rounds.
  if (disputed) writer.withNextSave((run) => void Object.assign(taskById(run, blocked.task_id), MORE_ROUNDS));
  return disputed ?? new Failure("task_blocked", `Task ${blocked.task_id} is blocked, and ${reason}\n\n${tried}`);
}

/** Whether a new criterion is the old one with its command corrected. */
function isVersionOf(old: Criterion, { description, command }: Criterion): boolean {
  if (!old.command || !command || command === old.command) return false;
  return description.trim() === old.description.trim() || distance(command, old.command) <= old.command.length / 4;
}

/**
 * Takes the planner's corrections of inherited commands out of the new tasks, and returns them for the arbiter. Left in,
 * a correction would stand beside the command that it contradicts.
 */
function takeCorrections(blocked: Task, successors: Task[], proposal: Plan): [Criterion, string][] {
  const proposed = commandsOf(proposal.tasks.flatMap((task) => task.acceptance_criteria)).map((each) => each.trim());
  const inherited = commandsOf(blocked.acceptance_criteria);
  return blocked.acceptance_criteria.flatMap((old): [Criterion, string][] => {
    if (!old.command || old.after?.passed || proposed.includes(old.command)) return [];
    const own = successors
      .flatMap((task) => task.acceptance_criteria)
      .filter(({ command }) => command && !inherited.includes(command));
    const version = own.find((criterion) => isVersionOf(old, criterion));
    for (const task of successors)
      task.acceptance_criteria = task.acceptance_criteria.filter((each) => each !== version);
    // One task that drops a failing command and brings another may mean it as a correction, however unlike they are.
    const command = (version ?? (old.after && successors.length === 1 ? own[0] : undefined))?.command;
    return command ? [[old, command]] : [];
  });
}

/** Asks the planner to split a blocked task or to take another way. The new tasks inherit its work and its criteria. */
async function replan({ repo, writer, checks, agents }: ExecuteParts, blocked: Task): Promise<void> {
  const { run } = writer;
  const { task_id: id, draft_commit: draft } = blocked;
  const distinct = (proposal: Plan) => ({ ...proposal, tasks: withFreshIds(run, proposal.tasks, blocked) });
  const onBase = (commands: string[]) => checks.runCommands(run.base_commit, commands, { baseline: true });
  const objectToBroken = brokenCommandJudge();
  async function judge(proposal: Plan): Promise<string | null> {
    const problems = replanProblems(run, blocked, distinct(proposal));
    const commands = commandsOf(successorsOf(blocked, proposal.tasks).flatMap((task) => task.acceptance_criteria));
    const own = commands.filter((command) => !commandsOf(blocked.acceptance_criteria).includes(command));
    return problems.join("\n") || objectToBroken(await onBase(own));
  }
  const request = {
    issue: { title: run.title, body: run.body },
    commands: { setup: run.plan?.setup_command ?? null, ci: run.plan?.ci_command ?? null },
    replan: { run, blocked, diff: draft ? await diffText(repo.git, `${draft}^`, draft) : "" },
    judge,
  };
  const isSuggested = blocked.suggested_replan === "due";
  const purpose = `replan of ${id}${isSuggested ? ", at its executor's suggestion" : ""}`;
  const info = { role: "planner", purpose, commit: draft ?? headOf(run) } as const;
  const outcome = await agents.read(info, (context) => runPlanner(context, request));
  if (isSuggested) writer.withNextSave((saved) => void (taskById(saved, id).suggested_replan = "asked"));
  if (outcome.kind === "stopped" && isSuggested) {
    // A suggestion must not end a run, so the task goes on as it would have without it.
    await writer.save(`keep ${id}`, (saved) => void (taskById(saved, id).status = statusAfterFailure(blocked)));
    return writer.say(`the planner found no other way, so task ${id} stays as it is`);
  }
  if (outcome.kind === "stopped") throw giveUp(writer, blocked, `the planner found no other way. ${outcome.reason}`);

  const { summary, constraints, decisions } = outcome.value;
  const successors = successorsOf(blocked, distinct(outcome.value).tasks);
  const corrections = takeCorrections(blocked, successors, outcome.value);
  const criteria = successors.flatMap((task) => task.acceptance_criteria);
  recordResults(criteria, "before", await onBase(commandsOf(criteria)));
  await writer.save(`replan ${id}`, (saved) => {
    replaceTask(saved, id, structuredClone(successors));
    for (const [criterion, proposal] of corrections)
      fileDispute(saved, criterion, { by: "planner", reason: summary, proposal });
    if (saved.plan === null) return;
    saved.plan.constraints = [...new Set([...saved.plan.constraints, ...constraints])];
    saved.plan.decisions.push(...decisions);
  });
  writer.say(`task ${id} is replaced by ${successors.map(({ task_id }) => task_id).join(", ")}`);
}
