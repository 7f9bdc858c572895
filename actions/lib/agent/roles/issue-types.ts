import { GUIDANCE_DIR, REPORT_FILE } from "../../run/names.js";
import type { Analysis, Role } from "../../run/protocol.js";

export const QUOTATION_FORM = "> the passage, copied exactly, with no gap\n> Source: path/to/file";

/** The sources beyond the repository that a research run may quote. */
interface OutsideSources {
  pages: boolean;
  mcp: boolean;
}

const SKILL_OPT =
  `This is a SKILL-OPT run. Though .github/ is otherwise protected, it may change the Markdown in ${GUIDANCE_DIR}/: ` +
  "lessons, agents/<role>.md (replaces the whole built-in prompt of the analyst, planner, executor, reviewer, arbiter or " +
  "learner, so it must stand alone; for guidance to add, write a profile) and " +
  "profiles/<name>.md (how to work here; optional front matter `description` and `paths`, a list of patterns).";

const SKILL_OPT_FOR: Partial<Record<Role, string>> = {
  planner: `${SKILL_OPT} Give its tasks the task_type docs.`,
  executor: SKILL_OPT,
  reviewer: `${SKILL_OPT} Later runs will obey that text: fail any that is untrue of the repository, or weakens a check or a review.`,
};

function researchFor(role: Role, { pages, mcp }: OutsideSources): string | undefined {
  const run = `This is a RESEARCH run. Its whole result is a cited report in ${REPORT_FILE}, and any other edit is undone.`;
  const sources = [
    "A source is a file's path from the repository's root",
    pages && "a URL that you fetched",
    mcp && 'a call that only reads, as `mcp: TOOL {"argument": "value"}`',
  ];
  const texts: Partial<Record<Role, string>> = {
    planner:
      `${run} Plan one task with the task_type research, and a criterion for each question that the report must ` +
      "answer. Give them no command: Harness checks the quotations, and reviewers rule on the rest. No setup or CI runs.",
    executor:
      `${run} Put the answer first. Back each finding with a quotation, which Harness looks up at its source:\n\n` +
      `${QUOTATION_FORM}\n\n${sources.filter(Boolean).join(", or ")}. Use block quotes for nothing else.`,
    reviewer: `${run} Harness has found every quoted passage at its source. It needs no test.`,
  };
  return texts[role];
}

/** What a run of this type may do, beyond what the role's own prompt expects. */
export function typeSection(type: Analysis["type"], role: Role, outside: OutsideSources): string {
  if (type === "DEV") return "";
  return (type === "RESEARCH" ? researchFor(role, outside) : SKILL_OPT_FOR[role]) ?? "";
}
