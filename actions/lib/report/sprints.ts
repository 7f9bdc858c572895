// Sprints, and what a person is asked to approve.
import { shellWord } from "../base/text.js";
import type { Run, Task } from "../run/schema.js";
import { roundsIn, sprintToApprove, tasksIn } from "../run/sprints.js";
import { commandsOf, dueTasks, liveTasks } from "../run/tasks.js";
import type { Sprint } from "../run/work-schema.js";
import { ciWords } from "./ci.js";
import { table, type Block } from "./document.js";
import { cell, LONGEST_BLOCK, oneLine } from "./escape.js";
import { counted, dotted } from "./wording.js";

function progressOf(run: Run, sprint: Sprint): string {
  const tasks = tasksIn(run, sprint);
  const rounds = roundsIn(run, sprint);
  if (sprint.accepted_at) return `✓ accepted after ${counted(rounds, "round")}`;
  const done = tasks.filter(({ status }) => status === "completed").length;
  return rounds === 0 ? "to do" : `${done} of ${counted(tasks.length, "task")} done`;
}

/** Each sprint's number, goal, estimate and progress, as plain text. */
export function sprintRows(run: Run): string[][] {
  return run.sprints.map((sprint) => {
    const { approval } = sprint.number === 1 ? run : sprint;
    return [
      String(sprint.number),
      oneLine(sprint.goal, 400),
      `about ${counted(sprint.estimated_rounds, "round")}`,
      dotted([progressOf(run, sprint), approval && `approved by ${approval.by}`]),
    ];
  });
}

export function sprintTable(run: Run): Block {
  const rows = sprintRows(run).map((row) => row.map((text) => cell(text)));
  return table(["Sprint", "Goal", "Estimate", "Status"], rows);
}

/** What Harness measured before it asks to start `next`, and what `next` is for. */
export function sprintQuestion(run: Run, next: Sprint): string {
  const done = liveTasks(run).filter(({ status }) => status === "completed");
  const criteria = done.flatMap(({ acceptance_criteria }) => acceptance_criteria);
  const facts = dotted([`${counted(commandsOf(criteria).length, "check")} passed`, ciWords(run)]);
  return (
    `Sprint ${next.number - 1} is accepted (${facts}). Sprint ${next.number} of ${run.sprints.length} needs approval, ` +
    `and should take about ${counted(next.estimated_rounds, "round")}: ${oneLine(next.goal, 400)}`
  );
}

/** The tasks whose criteria a person who approves is shown. */
export function tasksToApprove(run: Run): Task[] {
  return sprintToApprove(run) ? dueTasks(run).filter(({ status }) => status !== "completed") : liveTasks(run);
}

function taskLines({ task_id, title, sprint, depends_on, acceptance_criteria }: Task): string[] {
  const place = dotted([
    sprint !== null && `sprint ${sprint}`,
    depends_on.length > 0 && `after ${depends_on.join(", ")}`,
  ]);
  return [
    `${task_id}: ${title}${place && ` (${place})`}`,
    ...acceptance_criteria.map(
      ({ id, description, command }) => `  - [${id}] ${description}${command ? `\n    $ ${command}` : ""}`,
    ),
  ];
}

/** All that a person needs to approve the plan or the next sprint, as plain text. Outside GitHub they see no more. */
export function approvalText(run: Run, setting: string): string {
  const next = sprintToApprove(run);
  const changed = run.work.flatMap(({ files }) => files.map(({ path }) => path));
  const paragraphs = [
    [next ? sprintQuestion(run, next) : `The plan needs approval (plan.approval is ${setting}).`],
    [run.plan?.summary ?? ""],
    sprintRows(run).map(([number, goal, ...facts]) => `Sprint ${number}: ${goal} (${facts.join(", ")})`),
    changed.length > 0 ? [`Changed so far: ${oneLine([...new Set(changed)].join(", "), 1000)}`] : [],
    (run.plan?.constraints ?? []).map((constraint) => `Constraint: ${constraint}`),
    tasksToApprove(run).flatMap(taskLines),
  ];
  const text = paragraphs.flatMap((lines) => lines.join("\n") || []).join("\n\n");
  // A long text loses its middle, so its end says where the rest is.
  const whole = `For every task and criterion, run: harness status ${shellWord(run.issue_id)}`;
  return text.length > LONGEST_BLOCK ? `${text}\n\n${whole}` : text;
}
