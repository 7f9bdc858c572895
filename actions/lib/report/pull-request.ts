import type { Run } from "../run/schema.js";
import { constraintsOf } from "../run/statements.js";
import { liveTasks } from "../run/tasks.js";
import { amendmentTable, requestTable } from "./amendments.js";
import { document, folded, foldedList, type Block } from "./document.js";
import { inline } from "./escape.js";
import { evidence, evidenceSummary } from "./evidence.js";
import { earlierMinorFindings, findingsSentToFixer, openFindings, reviewTable } from "./reviews.js";
import { checkEditList, costTable, deliveryReport, noticeList } from "./sections.js";
import { counted } from "./wording.js";

/** Only the pull request closes the issue, by the `Closes` line at the end. */
export function pullRequestBody(run: Run): string {
  return document([
    "## Evidence",
    evidenceSummary(run),
    requestTable(run),
    ...evidence(run),
    amendmentTable(run),
    reviewTable(run),
    findingsSentToFixer(run),
    costTable(run),
    checkEditList(run),
    noticeList(run),
    openFindings(run),
    earlierMinorFindings(run),
    deliveryReport(run),
    ...plan(run),
    run.issue_number === null ? null : `Closes #${run.issue_number}`,
  ]);
}

function plan(run: Run): Block[] {
  if (run.plan === null) return [];
  const tasks = liveTasks(run).map((task, index) => `${index + 1}. ${inline(task.title)}`);
  const constraints = constraintsOf(run, run.plan.constraints).map((constraint) => inline(constraint));
  const isChanged = run.amendments.some(({ requests }) => requests.length > 0);
  return [
    `### ${isChanged ? "The first plan, which later requests have changed" : "Plan"}\n\n${inline(run.plan.summary, 2000)}`,
    folded(counted(tasks.length, "task"), { head: "", rows: tasks }),
    foldedList(counted(constraints.length, "constraint"), constraints),
  ];
}

const [START, END] = ["<!-- harness:evidence -->", "<!-- /harness:evidence -->"];

/** Sets Harness's part of a body apart from the template's, which people go on to edit. */
export function markedEvidence(evidence: string): string {
  return `${START}\n\n${evidence.trimEnd()}\n\n${END}`;
}

function split(body: string): [before: string, evidence: string, after: string] | null {
  const [start, end] = [body.search(new RegExp(`^${START}`, "m")), body.lastIndexOf(`\n${END}`)];
  if (start < 0 || end < start) return null;
  const stop = end + 1 + END.length;
  return [body.slice(0, start), body.slice(start, stop), body.slice(stop)];
}

/** The current body with its evidence replaced by that of `fresh`. If either lacks the markers, returns `fresh`. */
export function withEvidenceOf(current: string, fresh: string): string {
  const [kept, made] = [split(current), split(fresh)];
  return kept && made ? kept[0] + made[1] + kept[2] : fresh;
}
