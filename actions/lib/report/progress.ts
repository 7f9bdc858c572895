import { STATE_BRANCH, workBranch } from "../run/names.js";
import type { Run, Status, StoredAnalysis, Task } from "../run/schema.js";
import { sprintToApprove } from "../run/sprints.js";
import { liveTasks } from "../run/tasks.js";
import { isAtWork, waitsFor } from "../run/transitions.js";
import { amendmentTable, diagnosisLines, diagnosisList, requestTable } from "./amendments.js";
import { ciEvidence } from "./ci.js";
import { CommandBlocks } from "./commands.js";
import { document, foldedSection, link, table, type Block } from "./document.js";
import { cell, code, fenced, inline, oneLine, printable } from "./escape.js";
import { proofList, traceTable, warningList } from "./evidence.js";
import { afterFailedFix, followUpTable } from "./follow-ups.js";
import { openFindings, reviewTable } from "./reviews.js";
import { splitSection } from "./split.js";
import { sprintQuestion, sprintTable } from "./sprints.js";
import { taskGraph } from "./task-graph.js";
import {
  counted,
  dotted,
  duration,
  followUpFault,
  hasKeptWork,
  howToAmend,
  howToResume,
  progressFigures,
  retryTime,
  statusText,
} from "./wording.js";
import * as sections from "./sections.js";

interface Links {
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

export function progressComment(run: Run, links: Links): string {
  const commands = new CommandBlocks();
  return document([
    ...overview(run, links),
    ...splitSection(run),
    sections.analysisSummary(run),
    ...plan(run),
    sections.blockerList(run),
    ...amendmentTable(run, commands),
    reviewTable(run),
    requestTable(run),
    followUpTable(run),
    ...(run.status === "succeeded" ? foldedSection("Specs and checks", traceTable(run, commands)) : []),
    run.status === "failed" ? openFindings(run) : null,
    sections.noticeList(run),
    sections.milestoneLine(run),
  ]);
}

export function jobSummary(run: Run, links: Links): string {
  const commands = new CommandBlocks();
  const isMeasured = run.ci !== null || run.review_history.length > 0;
  return document([
    `## ${code(run.issue_id)} ${inline(run.title)}`,
    ...overview(run, links),
    sections.analysisSummary(run),
    ...plan(run),
    sections.blockerList(run),
    ...(isMeasured ? [proofList(run), "### Evidence", ...traceTable(run, commands), ...ciEvidence(run)] : []),
    ...amendmentTable(run, commands),
    reviewTable(run),
    followUpTable(run),
    sections.costTable(run),
    sections.escalationList(run),
    ...metricsTable(run),
    warningList(run),
    openFindings(run),
  ]);
}

/** For a failure that has no run to report on. */
export function noticeComment(text: string): string {
  return document(["### ✗ Harness: could not run", ...explanation(text)]);
}

/** An error's first paragraph says why and what to do. The rest may be a command's output, so it is folded. */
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
  if (run.error_code === "approval") return sections.proposedPlan(run);
  if (run.error_code !== "question" || run.analysis === null) return run.error ? explanation(run.error) : [];
  return [questionList(run, "Before work can start:\n"), experimentBlock(run)];
}

function questionList({ analysis }: Run, head: string): Block {
  return {
    head,
    rows: (analysis?.questions ?? []).map((question, index) => `${index + 1}. ${inline(question, 1000)}`),
  };
}

const experimentText = ({ experiments }: StoredAnalysis) =>
  experiments.map(({ command, output }) => `$ ${command}\n${output}`).join("\n\n");

export function experimentBlock({ analysis }: Run): Block {
  return analysis?.experiments.length ? `This is what the analyst ran:\n\n${fenced(experimentText(analysis))}` : null;
}

function overview(run: Run, links: Links): Block[] {
  const isStopped = !isAtWork(run.status) && run.status !== "succeeded";
  const hasFault = followUpFault(run) !== null;
  return [
    `### ${MARKS[hasFault ? "failed" : run.status] ?? ""}Harness: ${statusText(run)}`,
    dotted([
      run.pr_url && `**${link("Pull request", run.pr_url)}**`,
      run.report_url && `**${link("Report", run.report_url)}**`,
      progressFigures(run),
      run.attempt > 1 && `attempt ${run.attempt}`,
      links.runUrl && link("log", links.runUrl),
    ]),
    ...(isStopped ? whyStopped(run) : []),
    ...(hasFault ? explanation(run.follow.history.at(-1)?.detail ?? "") : []),
    retryTime(run),
    afterFailedFix(run),
    howToAmend(run),
    howToResume(run),
    hasKeptWork(run) ? keptWork(run, links) : null,
    run.patch && keptPatch(run.patch, links),
    diagnosisList(diagnosisLines(run)),
    sections.alertList(run),
  ];
}

function plan(run: Run): Block[] {
  if (run.plan === null) return [];
  const hasSprints = run.tasks.some(({ sprint }) => sprint !== null);
  const inOrder = liveTasks(run).sort((a, b) => (a.sprint ?? 0) - (b.sprint ?? 0));
  const rows = inOrder.map((task) => {
    const status = task.status === "in_progress" && !isAtWork(run.status) ? "stopped" : TASK_WORDS[task.status];
    const progress = dotted([status, task.rounds > 1 && counted(task.rounds, "round")]);
    return [...(hasSprints ? [`${task.sprint ?? ""}`] : []), cell(task.task_id), cell(task.title), progress];
  });
  const command = (text: string | null) => (text ? code(text) : "none");
  return [
    ...taskGraph(run),
    sprintTable(run),
    table([...(hasSprints ? ["Sprint"] : []), "Task", "Title", "Status"], rows),
    `Setup: ${command(run.plan.setup_command)} · CI: ${command(run.plan.ci_command)}`,
  ];
}

const percent = (share: number | null) => (share === null ? "–" : `${Math.round(share * 100)}%`);

export function metricsTable({ metrics }: Run): Block[] {
  if (metrics.rounds_scheduled === 0) return [];
  const { rounds_scheduled: scheduled, rounds_reported: reported, rounds_accepted: accepted } = metrics;
  const rows = [
    [
      "Scheduling success",
      `${percent(metrics.scheduling_success_rate)} (${reported} of ${scheduled} rounds gave a report)`,
    ],
    [
      "Execution success",
      `${percent(metrics.execution_success_rate)} (${accepted} accepted, ${metrics.rounds_rejected} rejected)`,
    ],
    ["Protocol errors", String(metrics.protocol_errors)],
    [
      "Round time",
      `${duration(metrics.total_round_ms / scheduled)} on average, ${duration(metrics.longest_round_ms)} at most`,
    ],
    ["Context use", `${percent(metrics.peak_context_use)} at most`],
    ["Peak memory", `${metrics.peak_memory_mb} MB`],
    ["Times a person stepped in", String(metrics.interventions)],
  ];
  return [table(["Measure", "Value"], rows, "Metrics")];
}

/** The questions that a waiting run asks, as plain text. */
export function questionsText(analysis: StoredAnalysis): string {
  const { questions, experiments } = analysis;
  const tried = experiments.length > 0 ? ["", "This is what it ran:", experimentText(analysis)] : [];
  const numbered = questions.map((question, index) => `${index + 1}. ${oneLine(question, 1000)}`);
  return [
    `The analyst has ${counted(questions.length, "question")} before work can start.`,
    ...numbered,
    ...tried,
  ].join("\n");
}

/** Any other login belongs to an app, or would add more than a mention to the comment. */
const isPersonsLogin = (login: string | null): login is string => /^[\w-]+$/.test(login ?? "");

/** Asks people for an answer or an approval. It is a new comment, since editing one notifies nobody. */
export function askingComment(run: Run, asked: (string | null)[]): string {
  const mentions = [...new Set(asked.filter(isPersonsLogin))].map((login) => `@${login} `).join("");
  if (waitsFor(run, "approval")) {
    const next = sprintToApprove(run);
    if (next) return document([`${mentions}${inline(sprintQuestion(run, next), 1000)}`, howToResume(run)]);
    const summary = inline(run.plan?.summary ?? "", 1000);
    return document([
      `${mentions}The plan in Harness's progress comment needs approval.`,
      summary,
      sprintTable(run),
      howToResume(run),
    ]);
  }
  return document([
    questionList(run, `${mentions}Harness needs to know this before it can start:\n`),
    experimentBlock(run),
    howToResume(run),
    ...splitSection(run),
  ]);
}
