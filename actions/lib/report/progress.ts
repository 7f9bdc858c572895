import { STATE_BRANCH, workBranch } from "../run/names.js";
import type { Run, Status, Task } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { checkEditList, noticeList } from "./cautions.js";
import { costTable } from "./cost-table.js";
import { analysisSummary, blockerList, deliveryReport, milestoneLine, proposedPlan } from "./delivery.js";
import { document, link, table, type Block } from "./document.js";
import { evidence } from "./evidence.js";
import { followUpTable } from "./follow-up.js";
import { cell, code, fenced, inline, printable } from "./foreign-text.js";
import { metricsTable } from "./metrics-table.js";
import { openFindings, reviewTable } from "./reviews.js";
import { taskGraph } from "./task-graph.js";
import { counted, dotted, hasKeptWork, howToGoOn, isAtWork, retryTime, standing, tally } from "./wording.js";

export interface Links {
  repoUrl: string | null;
  runUrl: string | null;
}

const LONGEST_REASON = 3000;
const MARKS: Partial<Record<Status, string>> = { succeeded: "✓ ", failed: "✗ ", waiting: "⚠ " };

const TASK_WORDS: Record<Task["status"], string> = {
  pending: "to do",
  in_progress: "in progress",
  completed: "✓\u00a0done",
  failed: "✗\u00a0rejected",
  blocked: "✗\u00a0blocked",
};

/** The first paragraph says why and what to do. The rest may be a command's output. */
function explanation(text: string): Block[] {
  const whole = printable(text).trim();
  const gap = /\n[ \t]*\n/.exec(whole);
  const reason = whole.slice(0, gap?.index);
  const output = gap && whole.slice(gap.index + gap[0].length);
  if (reason.length > LONGEST_REASON) return [fenced(whole)];
  const lines = reason.split("\n").map((line) => inline(line, LONGEST_REASON));
  return [lines.join("\\\n"), output && `<details><summary>Details</summary>\n\n${fenced(output)}\n\n</details>`];
}

function keptWork(run: Run, { repoUrl }: Links): string {
  const branch = workBranch(run.issue_id);
  const kept = `The work so far is kept on ${code(branch)}`;
  if (repoUrl === null) return `${kept}.`;
  const inUrl = (ref: string) => ref.split("/").map(encodeURIComponent).join("/");
  return `${kept}: ${link("see the changes", `${repoUrl}/compare/${inUrl(run.base_branch)}...${inUrl(branch)}`)}.`;
}

function keptPatch(path: string, { repoUrl }: Links): string {
  const where =
    repoUrl === null ? code(`${STATE_BRANCH}:${path}`) : link("this patch", `${repoUrl}/blob/${STATE_BRANCH}/${path}`);
  return `What could not be pushed is in ${where}, for \`git apply\`.`;
}

function whyStopped(run: Run): Block[] {
  if (run.error_code === "approval") return proposedPlan(run);
  if (run.error_code !== "question" || run.analysis === null) return run.error ? explanation(run.error) : [];
  const rows = run.analysis.questions.map((question, index) => `${index + 1}. ${inline(question, 1000)}`);
  return [{ head: "Before work can start:\n", rows }];
}

function overview(run: Run, links: Links): Block[] {
  const isStopped = !isAtWork(run) && run.status !== "succeeded";
  return [
    `### ${MARKS[run.status] ?? ""}Harness: ${standing(run)}`,
    dotted([
      run.pr_url && `**${link("Pull request", run.pr_url)}**`,
      run.report_url && `**${link("Report", run.report_url)}**`,
      tally(run),
      run.attempt > 1 && `attempt ${run.attempt}`,
      links.runUrl && link("log", links.runUrl),
    ]),
    ...(isStopped ? whyStopped(run) : []),
    retryTime(run),
    howToGoOn(run),
    hasKeptWork(run) ? keptWork(run, links) : null,
    run.patch && keptPatch(run.patch, links),
  ];
}

function plan(run: Run): Block[] {
  if (run.plan === null) return [];
  const hasSprints = run.tasks.some(({ sprint }) => sprint !== null);
  const inOrder = liveTasks(run).sort((a, b) => (a.sprint ?? 0) - (b.sprint ?? 0));
  const rows = inOrder.map((task) => {
    const status = task.status === "in_progress" && !isAtWork(run) ? "stopped" : TASK_WORDS[task.status];
    const progress = dotted([status, task.rounds > 1 && counted(task.rounds, "round")]);
    return [...(hasSprints ? [`${task.sprint ?? ""}`] : []), cell(task.task_id), cell(task.title), progress];
  });
  const command = (text: string | null) => (text ? code(text) : "none");
  return [
    ...taskGraph(run),
    table([...(hasSprints ? ["Sprint"] : []), "Task", "Title", "Status"], rows),
    `Setup: ${command(run.plan.setup_command)} · CI: ${command(run.plan.ci_command)}`,
  ];
}

export function progressComment(run: Run, links: Links): string {
  const findings = run.status === "failed" ? openFindings(run) : null;
  return document([
    ...overview(run, links),
    analysisSummary(run),
    ...plan(run),
    blockerList(run),
    reviewTable(run),
    followUpTable(run),
    run.status === "succeeded" ? deliveryReport(run) : null,
    findings,
    noticeList(run),
    milestoneLine(run),
  ]);
}

export function jobSummary(run: Run, links: Links): string {
  const isMeasured = run.ci !== null || run.review_history.length > 0;
  return document([
    `## ${code(run.issue_id)} ${inline(run.title)}`,
    ...overview(run, links),
    analysisSummary(run),
    ...plan(run),
    blockerList(run),
    ...(isMeasured ? ["### Evidence", ...evidence(run)] : []),
    reviewTable(run),
    followUpTable(run),
    costTable(run),
    ...metricsTable(run),
    checkEditList(run),
    noticeList(run),
    openFindings(run),
  ]);
}

/** For a failure that has no run to report on. */
export function noticeComment(text: string): string {
  return document(["### ✗ Harness: could not run", ...explanation(text)]);
}
