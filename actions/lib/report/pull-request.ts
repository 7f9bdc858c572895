import type { Run, Spend } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { deliveryReport } from "./delivery.js";
import { bullets, document, folded, table, type Block } from "./document.js";
import { cell, cellCode, code, inline } from "./escape.js";
import { evidence, verdict } from "./evidence.js";
import { earlierRemarks, openFindings, reviewTable, sentBack } from "./reviews.js";
import { cost, counted, grouped } from "./wording.js";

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

const EDIT_WORDS = {
  test_deleted: "an existing test, deleted",
  test_edited: "an existing test, edited",
  invoked: "changed, and a check command invokes it",
};

export function checkEditList(run: Run): Block {
  const items = run.check_edits.map(({ path, change }) => `${code(path)}: ${EDIT_WORDS[change]}`);
  return bullets("Edits that could weaken the checks", items);
}

export function noticeList(run: Run): Block {
  const items = run.notices.map((notice) => inline(notice, 1000));
  return bullets("Notices", items);
}

function figures(spend: Spend): string[] {
  const cached = spend.cached_tokens > 0 ? ` (${grouped(spend.cached_tokens)} cached)` : "";
  return [grouped(spend.calls), grouped(spend.prompt_tokens) + cached, grouped(spend.completion_tokens), cost(spend)];
}

export function costTable({ usage }: Run): Block {
  if (usage.calls === 0) return null;
  const roles = Object.entries(usage.by_role).map(([role, spend]) => [
    cell(role),
    spend.models.map(cellCode).join(", "),
    ...figures(spend),
  ]);
  const total = ["**Total**", "", ...figures(usage)];
  return table(["Role", "Model", "Calls", "Tokens in", "Tokens out", "Cost"], [...roles, total], "Cost");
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

/** The body as people have left it, with the evidence of `fresh`. Without marks in both, it is `fresh` itself. */
export function withEvidenceOf(current: string, fresh: string): string {
  const [kept, made] = [split(current), split(fresh)];
  return kept && made ? kept[0] + made[1] + kept[2] : fresh;
}
