import { liveTasks } from "../run/criteria.js";
import type { Run } from "../run/schema.js";
import { checkEditList, noticeList } from "./cautions.js";
import { costTable } from "./cost-table.js";
import { deliveryReport } from "./delivery.js";
import { type Block, document, folded } from "./document.js";
import { evidence, verdict } from "./evidence.js";
import { commitText, inline, oneLine, withoutMentions } from "./foreign-text.js";
import { openFindings, reviewTable, sentBack } from "./reviews.js";
import { counted } from "./wording.js";

const LONGEST_TITLE = 256;

function titleOf(run: Run): string {
  const title = oneLine(run.title, LONGEST_TITLE) || `Changes for ${oneLine(run.issue_id)}`;
  return oneLine(commitText(title), LONGEST_TITLE);
}

function plan(run: Run): Block[] {
  if (run.plan === null) return [];
  const tasks = liveTasks(run).map((task, index) => `${index + 1}. ${inline(task.title)}`);
  const constraints = run.plan.constraints.map((constraint) => `- ${inline(constraint)}`);
  return [
    `### Plan\n\n${inline(run.plan.summary, 2000)}`,
    folded(counted(tasks.length, "task"), { head: "", rows: tasks }),
    folded(counted(constraints.length, "constraint"), { head: "", rows: constraints }),
  ];
}

export function pullRequest(run: Run): { title: string; body: string } {
  const body = document([
    "## Evidence",
    verdict(run),
    ...evidence(run),
    reviewTable(run),
    sentBack(run),
    costTable(run),
    checkEditList(run),
    noticeList(run),
    openFindings(run),
    deliveryReport(run),
    ...plan(run),
    run.issue_number === null ? null : `Closes #${run.issue_number}`,
  ]);
  return { title: titleOf(run), body };
}

/** Only the pull request closes the issue; its commits refer to it. */
export function commitMessages(run: Run): { source: string; generated: string } {
  const reference = run.issue_number === null ? null : `Refs #${run.issue_number}`;
  const message = (paragraphs: string[]) => {
    const text = withoutMentions(commitText(paragraphs.filter(Boolean).join("\n\n")));
    return [text, reference].filter(Boolean).join("\n\n") + "\n";
  };
  // As list items, foreign lines cannot pass for trailers such as Co-authored-by.
  const tasks = liveTasks(run).map((task) => `- ${oneLine(task.title, 120)}`);
  return {
    source: message([titleOf(run), tasks.join("\n")]),
    generated: message(["Update generated files", `They belong to "${titleOf(run)}".`]),
  };
}
