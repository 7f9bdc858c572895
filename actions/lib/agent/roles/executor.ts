import { clip } from "../../base/text.js";
import { criteriaNamed } from "../../run/amendments.js";
import { isRequest, textOf } from "../../run/follow-up.js";
import { reportSchema, type Assignment, type PlannedTask, type Report } from "../../run/protocol.js";
import type { CheckResult, Run } from "../../run/schema.js";
import { dueTasks, openSprint } from "../../run/tasks.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import { runLoop } from "../loop.js";
import type { Opening } from "../opening-images.js";
import { quote } from "../prompt-text.js";
import { leftOutAmong, leftOutWarning } from "../tools/workspace-path.js";
import { codeSections } from "./files.js";
import {
  asksForFixer,
  commandsSection,
  constraintsSection,
  earlierRequestsSection,
  experimentsSection,
  findingLines,
  guideSection,
  illustratedParts,
  issueSection,
  joinSections,
  labelled,
  rejectionSection,
  roundsSection,
  taskSection,
} from "./sections.js";

interface Strategy {
  approach: string;
  /** The good answer to each question is yes. The keys are those of the report's `self_check`. */
  questions: Record<string, string>;
}

const ALWAYS = {
  criteria_met: "Is every acceptance criterion met?",
  constraints_kept: "Is every constraint kept?",
};

const STRATEGIES: Record<PlannedTask["task_type"], Strategy> = {
  code: {
    approach: "Find the cause and its callers, change the code, and cover any new behaviour with a test.",
    questions: {
      ...ALWAYS,
      tests_pass: "As far as you know, do the tests near your change pass, none of them weakened?",
    },
  },
  test: {
    approach: "Follow the existing tests. Assert behaviour, edge cases included, and leave the code under test alone.",
    questions: { ...ALWAYS, can_fail: "Would each new test fail if the behaviour broke?" },
  },
  docs: {
    approach: "Keep to what the code does, and write in the voice of the pages around it.",
    questions: { ...ALWAYS, accurate: "Does every name, example and link match the repository?" },
  },
  data: {
    approach: "Look at the data's shape first, keep its format, and compare counts before and after.",
    questions: { ...ALWAYS, data_intact: "Does the result parse, with no record lost by accident?" },
  },
  research: {
    approach: "Gather evidence first. Write the findings to a file, and keep facts apart from guesses.",
    questions: { ...ALWAYS, sourced: "Does every finding name its source?" },
  },
};

const FIX =
  "The work is already in the tree, and was sent back. Mend the cause of each fault above, the most severe first, " +
  "and keep what works. If a finding is mistaken, put its id and your reason in `disputes`: the next reviewer rules.";

const REQUEST =
  "The tree holds the pull request, with whatever your earlier rounds on these requests did. Make the change, and " +
  "update the tests that it makes wrong.";

/**
 * Comes last, because a small model does what it was told last. Without this it reports at once, or copies `old` from
 * the issue.
 */
const BEGIN =
  "Do the work now. For edit_file, `old` is a line of code copied from the file, and `new` is that line corrected.";

const OTHER_TASKS_SHOWN = 8;
const LONGEST_TITLE = 120;

/** An executor needs the ids to suggest another order, and the titles to leave that work alone. */
export function otherTasksSection(run: Run, taskId: string): string {
  const others = dueTasks(run).filter(({ task_id, status }) => task_id !== taskId && status !== "completed");
  const lines = others
    .slice(0, OTHER_TASKS_SHOWN)
    .map(({ task_id, title }) => `- ${task_id}: ${clip(title, LONGEST_TITLE)}`);
  return quote("Other tasks, not yours and not done yet", lines);
}

export function sprintSection(run: Run): string {
  const sprint = openSprint(run);
  return sprint ? quote(`Goal of this sprint, ${sprint.number} of ${run.sprints.length}`, [sprint.goal]) : "";
}

async function openingOf(
  context: AgentContext,
  { permanent, rolling, current }: Assignment,
  requirements: string[],
): Promise<string> {
  const places = [...current.findings, ...(current.requests ?? []).flatMap(({ thread }) => thread ?? [])];
  const { outline, excerpts } = await codeSections(context, permanent.issue.title, [
    ...places.map(({ file, line }) => ({ exact: line ? `${file}:${line}` : file })),
    ...(current.requests ?? []).map((ask) => (isRequest(ask) ? { rendered: textOf(ask) } : { output: textOf(ask) })),
    current.rejection ?? "",
    ...current.task.inputs,
    current.task.title,
    { rendered: permanent.issue.body },
  ]);
  const { approach, questions: usual } = STRATEGIES[current.task.task_type];
  const ownConstraints = current.task.constraints.filter((one) => !permanent.constraints.includes(one));
  const hasRequests = Boolean(current.requests?.length || permanent.requests?.length);
  const questions = hasRequests
    ? { ...usual, constraints_kept: "Is every constraint kept that no request overrides?" }
    : usual;
  return joinSections([
    guideSection(context.repository.guide),
    ...Object.values(context.briefing),
    issueSection(permanent.issue),
    earlierRequestsSection(permanent.requests),
    experimentsSection(permanent.reproduction),
    quote("Goal of the whole plan", [permanent.goal === current.task.title ? "" : permanent.goal]),
    constraintsSection("Constraints", permanent.constraints),
    commandsSection({ CI: permanent.ci_command }),
    roundsSection(rolling),
    ...requirements,
    taskSection("Your task", { ...current.task, constraints: ownConstraints }),
    asksForFixer(current.requests ?? []),
    rejectionSection(current.rejection),
    quote("What the reviewer found", current.findings.flatMap(findingLines)),
    ["When you report, answer true or false in `self_check`:", ...labelled(questions)].join("\n"),
    outline,
    excerpts,
    current.kind === "task" ? approach : current.rejection === null && current.requests?.length ? REQUEST : FIX,
    context.definition.smallModel ? BEGIN : "",
  ]);
}

/** The executor's first message. An outside executor is given the same one. */
export async function executorOpening(
  context: AgentContext,
  assignment: Assignment,
  requirements: AgentContext["briefing"],
  clarifications: Run["clarifications"],
): Promise<Opening> {
  const { issue, requests: earlier = [] } = assignment.permanent;
  return {
    opening: await openingOf(context, assignment, Object.values(requirements)),
    illustrated: illustratedParts({ ...issue, clarifications }, [...earlier, ...(assignment.current.requests ?? [])]),
  };
}

function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isEmpty) : (value ?? "") === "";
}

export async function runExecutor(
  context: AgentContext,
  assignment: Assignment,
  check: () => Promise<CheckResult[]>,
  requirements: AgentContext["briefing"] = {},
  /** The files that the tools have written so far. The tools already warned about any that will not be committed. */
  written: string[] = [],
  /** The replies that `requirements` quote. */
  clarifications: Run["clarifications"] = [],
): Promise<AgentOutcome<Report>> {
  const { requests = [], findings, task, rejection } = assignment.current;
  const criteria = task.acceptance_criteria;
  const schema = requests.length > 0 ? reportSchema : reportSchema.omit({ answers: true });
  let askedToRepair = false;
  let askedToAnswer = false;
  let warnedOfLeftOut = false;
  let askedToName = false;
  /** The report that came without a self-check. The next one need not repeat what it says. */
  let unchecked: Report | null = null;
  /** That report stands, unless the very next reply holds another. */
  let repliesToWait: number | null = null;
  const completed = (report: Report): Report =>
    unchecked
      ? { ...unchecked, ...Object.fromEntries(Object.entries(report).filter(([, value]) => !isEmpty(value))) }
      : report;

  /** Sends a report back at most once for each reason. */
  async function objection(submitted: Report): Promise<string | null> {
    const report = completed(submitted);
    repliesToWait = null;
    const unanswered = requests.filter(({ id, answer }) => !answer && !report.answers?.some((own) => own.id === id));
    if (unanswered.length > 0 && !askedToAnswer) {
      askedToAnswer = true;
      return `Submit again, with an entry in \`answers\` for each of: ${unanswered.map(({ id }) => id).join(", ")}.`;
    }
    const unknown = report.disputes?.find(
      ({ criterion }) => criteriaNamed(criteria, criterion).length === 0 && !rejection?.includes(criterion),
    );
    if (unknown && findings.length === 0 && !askedToName) {
      askedToName = true;
      return (
        `"${unknown.criterion}" is no criterion of yours. Give one's id. If the issue makes one of the repository's ` +
        "own tests wrong, update that test instead. If this is a test that you renamed or removed, submit again as it is."
      );
    }
    const leftOut = warnedOfLeftOut ? [] : await leftOutAmong(context.workbench, report.outputs);
    const warnings = leftOut.filter(({ path }) => !written.includes(path)).map(leftOutWarning);
    if (warnings.length > 0) {
      warnedOfLeftOut = true;
      const advice = "Mend that and submit again. Take out of `outputs` what is not meant to be committed.";
      return [...warnings, advice].join("\n");
    }
    if (report.execution_status === "success" && isEmpty(report.self_check) && unchecked === null) {
      unchecked = report;
      repliesToWait = 1;
      const keys = Object.keys(STRATEGIES[task.task_type].questions).join(", ");
      return `Submit again now, with true or false in \`self_check\` for: ${keys}. The rest of your report is kept.`;
    }
    const unmet = Object.keys(report.self_check).filter((key) => !report.self_check[key]);
    if (askedToRepair || report.disputes?.length || report.execution_status !== "success" || unmet.length === 0)
      return null;
    askedToRepair = true;
    return (
      `You report success, but your self-check says no to: ${unmet.join(", ")}. ` +
      "Repair that and submit again. If you cannot, report partial and say why."
    );
  }

  const outcome = await runLoop<Report>(context, {
    ...(await executorOpening(context, assignment, requirements, clarifications)),
    submission: { name: "submit_report", description: "Report, and end the round.", schema, objection },
    check,
    mayGoOn: () => repliesToWait === null || repliesToWait-- > 0,
  });
  if (outcome.kind === "submitted") return { ...outcome, value: completed(outcome.value) };
  return unchecked && repliesToWait !== null ? { kind: "submitted", value: unchecked } : outcome;
}
