import type { Run } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { checkEditList, noticeList } from "./cautions.js";
import { costTable } from "./cost-table.js";
import { deliveryReport } from "./delivery.js";
import { document, folded, type Block } from "./document.js";
import { evidence, verdict } from "./evidence.js";
import { inline } from "./foreign-text.js";
import { earlierRemarks, openFindings, reviewTable, sentBack } from "./reviews.js";
import { counted } from "./wording.js";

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

/** Only the pull request closes the issue. */
export function pullRequestBody(run: Run): string {
  return document([
    "## Evidence",
    verdict(run),
    ...evidence(run),
    reviewTable(run),
    sentBack(run),
    costTable(run),
    checkEditList(run),
    noticeList(run),
    openFindings(run),
    earlierRemarks(run),
    deliveryReport(run),
    ...plan(run),
    run.issue_number === null ? null : `Closes #${run.issue_number}`,
  ]);
}
