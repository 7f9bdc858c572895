import type { Assignment } from "../run/assignment.js";
import type { PlannedTask } from "../run/protocol.js";
import { quote, type Passage } from "./foreign-text.js";

const MAX_GUIDE = 16_000;
const MAX_ROUND = 2_000;
const MAX_REJECTION = 16_000;
const IMAGE = /!\[[^[\]]*\][([]|<(?:img|video)\b|^https:\/\/\S+\/user-attachments\/assets\//im;

export function joinSections(sections: readonly string[]): string {
  return sections.filter((section) => section !== "").join("\n\n");
}

/** A line for each field that has a value. */
export function labelled(fields: Record<string, string | null | undefined>): string[] {
  return Object.entries(fields).flatMap(([label, value]) => (value ? [`${label}: ${value}`] : []));
}

export function guideSection(guide: string | null): string {
  return quote("The repository's guide (AGENTS.md)", [{ rendered: guide ?? "" }], MAX_GUIDE);
}

export function issueSection(issue: { title: string; body: string }): string {
  const section = quote("Issue", [issue.title, { rendered: issue.body }]);
  if (!IMAGE.test(section)) return section;
  return `${section}\nThe issue holds images, which were not read. Do not guess what they show.`;
}

export function constraintsSection(title: string, constraints: readonly string[]): string {
  return quote(
    title,
    constraints.map((constraint) => ({ exact: `- ${constraint}` })),
  );
}

export function commandsSection(commands: Record<string, string | null>): string {
  return quote("Commands that Harness runs", [{ exact: labelled(commands).join("\n") }]);
}

export function criterionLines(label: string, criterion: PlannedTask["acceptance_criteria"][number]): Passage[] {
  return [
    `${label} ${criterion.description}`,
    { exact: criterion.command ? `  $ ${criterion.command}` : "  (no command: reviewers rule on it)" },
  ];
}

export function taskSection(title: string, task: PlannedTask): string {
  return joinSections([
    quote(title, [`${task.task_id} (${task.task_type}): ${task.title}`, ...task.inputs.map((input) => `- ${input}`)]),
    constraintsSection("Its own constraints", task.constraints),
    quote(
      "Its acceptance criteria",
      task.acceptance_criteria.flatMap((criterion) => criterionLines("-", criterion)),
    ),
  ]);
}

export function rejectionSection(rejection: string | null): string {
  return quote("What Harness found wrong with the work", [rejection ?? ""], MAX_REJECTION);
}

export function roundsSection(rounds: Assignment["rolling"]): string {
  return joinSections(
    rounds.map(({ task_id, accepted, summary: { done, not_done, why, next }, suggestions }) => {
      const lines = labelled({ task: task_id, done, "not done": not_done, why, next });
      const advice = suggestions.map((suggestion) => `suggestion: ${suggestion}`);
      return quote(`An earlier round, ${accepted ? "accepted" : "not accepted"}`, [...lines, ...advice], MAX_ROUND);
    }),
  );
}

export function holdsImages(markdown: string): boolean {
  return IMAGE.test(markdown);
}
