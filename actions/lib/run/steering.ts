// What the scheduler does with an executor's suggestion to split, reorder or change approach.
import { clip } from "../base/text.js";
import { cycleIn } from "./plan-rules.js";
import type { Report } from "./protocol.js";
import type { Run, Task } from "./schema.js";
import { familyOf, liveTasks } from "./tasks.js";
import type { Steer } from "./trace.js";

const MOST_HEARD = 5;
const LONGEST_SUGGESTION = 600;

type Suggestion = Pick<Steer, "kind" | "text">;
type Answer = Pick<Steer, "taken" | "answer">;

/** A suggestion is a sentence, and its first words say whether it is for the scheduler. "Split on commas" is not. */
const OPENINGS: [Steer["kind"], RegExp][] = [
  ["split", /^\W*split(:| (into|(this|the) task)\b| (it|this) into\b)/i],
  ["reorder", /^\W*re-?order(:| (the )?tasks\b)/i],
  ["change_approach", /^\W*change[ _-](the |of )?approach\b/i],
];

const kindOf = (text: string) => OPENINGS.find(([, opening]) => opening.test(text))?.[0];

/** A suggestion as a reader of the finished work wants it. Null for one that was only about the order of the work. */
export function forReaders(text: string): string | null {
  const kind = kindOf(text);
  if (kind !== "change_approach") return kind ? null : text;
  return text.replace(/^\W*change[ _-](the |of )?approach:/i, "Another approach may be better:");
}

function suggestionsIn(report: Report | null): Suggestion[] {
  if (report === null) return [];
  const said = report.suggestions.flatMap((text): Suggestion[] => {
    const kind = kindOf(text);
    return kind ? [{ kind, text }] : [];
  });
  // It has tried another way and still failed, so one more round on the same plan is unlikely to do better.
  if (said.length === 0 && report.execution_status === "failed" && report.recovery.includes("change_approach"))
    said.push({ kind: "change_approach", text: `recovery: ${report.recovery.join(", ")}` });
  return said.slice(0, MOST_HEARD).map(({ kind, text }) => ({ kind, text: clip(text, LONGEST_SUGGESTION) }));
}

const declined = (answer: string): Answer => ({ taken: false, answer });

function askPlanner(run: Run, task: Task, report: Report, maxReplans: number): Answer {
  const family = familyOf(run, task);
  if (report.execution_status === "success" && task.failures_in_a_row === 0)
    return declined("The task has passed its checks as it is.");
  if (report.disputes?.length) return declined("The arbiter rules on the disputed check first.");
  if (family.some(({ suggested_replan }) => suggested_replan))
    return declined("This work has gone to the planner on a suggestion once already.");
  if (family.filter(({ replaced_by }) => replaced_by.length > 0).length >= maxReplans)
    return declined(`No replan is left (tasks.max_replans is ${maxReplans}).`);
  Object.assign(task, { status: "blocked", suggested_replan: "due" });
  return { taken: true, answer: `${task.task_id} goes to the planner before another round.` };
}

/** Reads "A before B" and "B after A". With one task named, the other is the executor's own. */
function orderIn(run: Run, own: Task, text: string): [first?: Task, second?: Task] {
  const words = text.split(/[\s,;:()`"']+/).map((word) => word.replace(/\.$/, ""));
  const named = [...new Set(words.flatMap((word) => liveTasks(run).filter(({ task_id }) => task_id === word)))];
  const [one, other] = named;
  if (!one || !other) return one === own ? [] : [one, own];
  const between = words.slice(words.indexOf(one.task_id), words.indexOf(other.task_id));
  return between.some((word) => /^(after|needs|depends|requires|waits)$/i.test(word)) ? [other, one] : [one, other];
}

function reorder(run: Run, own: Task, text: string): Answer {
  const [first, second] = orderIn(run, own, text);
  if (!first || !second) return declined("It names no other task of the plan.");
  const [early, late] = [first.task_id, second.task_id];
  const done = [first, second].find(({ status }) => status === "completed");
  if (done) return declined(`${done.task_id} is accepted already.`);
  if (second.status === "in_progress" || (second !== own && second.status === "blocked"))
    return declined(`${late} is under way.`);
  if (second.depends_on.includes(early)) return declined(`${late} waits for ${early} already.`);
  if (run.sprints.length > 0 && (first.sprint ?? 0) > (second.sprint ?? 0))
    return declined(`${early} belongs to a later sprint.`);
  if (second.reordered) return declined(`${late} has been put back once already.`);
  const waiting = { ...second, depends_on: [...second.depends_on, early] };
  if (cycleIn(liveTasks(run).map((task) => (task === second ? waiting : task))))
    return declined(`${early} depends on ${late}.`);

  Object.assign(second, { depends_on: waiting.depends_on, reordered: true });
  // The round lacked what it needed, so it does not count against the task.
  if (second === own) Object.assign(own, { status: "pending", failures_in_a_row: 0 });
  return { taken: true, answer: `${late} now waits for ${early}.` };
}

/** Acts on the suggestions of a round that has just been judged. It takes at most one, and answers each. */
export function steer(run: Run, task: Task, report: Report | null, maxReplans: number): Steer[] {
  const steers: Steer[] = [];
  for (const { kind, text } of suggestionsIn(report)) {
    const act = () => (kind === "reorder" ? reorder(run, task, text) : askPlanner(run, task, report!, maxReplans));
    const answer = steers.some(({ taken }) => taken) ? declined("Another suggestion of this round was taken.") : act();
    steers.push({ kind, text, ...answer });
  }
  return steers;
}

export function steerText({ kind, taken, answer }: Steer): string {
  return `The suggestion to ${kind.replace("_", " ")} was ${taken ? "taken" : "declined"}. ${answer}`;
}

/** A task's rejection, without the lines of `steerText` that follow it. */
export const withoutSteers = (rejection: string) =>
  rejection.replace(/^The suggestion to [a-z ]+ was (taken|declined)\..*$/gm, "").trim();

export function steersOfFix(report: Report | null): Steer[] {
  const answer = declined("A fix is no task of the plan. The next round is shown the suggestion.");
  return suggestionsIn(report).map((suggestion) => ({ ...suggestion, ...answer }));
}
