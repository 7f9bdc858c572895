import type { Run, StoredAnalysis } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { oneLine } from "./foreign-text.js";
import { counted } from "./wording.js";

/** What a waiting run asks of a person, as plain text. */

export function questionsText({ questions }: StoredAnalysis): string {
  const numbered = questions.map((question, index) => `${index + 1}. ${oneLine(question, 1000)}`);
  return [`The analyst has ${counted(questions.length, "question")} before work can start.`, ...numbered].join("\n");
}

export function planText(run: Run): string {
  const tasks = liveTasks(run).flatMap(({ task_id, title, acceptance_criteria }) => [
    `${task_id}: ${title}`,
    ...acceptance_criteria.map(
      ({ description, command }) => `  - ${description}${command ? `\n    $ ${command}` : ""}`,
    ),
  ]);
  return ["The plan needs approval (plan.approval is required).", "", run.plan?.summary, ...tasks].join("\n");
}
