// The comments on an item of TAPD, Jira or Linear. They hold no HTML, which those trackers would show as text.
import { typeOf } from "../run/analysis.js";
import { EXTERNAL_TRACKERS, externalOf } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { proposedSplit } from "../run/split.js";
import { waitsFor } from "../run/transitions.js";
import { ciDoubts } from "./ci.js";
import { bullets, document, link, type Block } from "./document.js";
import { code, fenced, inline } from "./escape.js";
import { experimentBlock } from "./progress.js";
import { concernsAbout, proofLines, warningsAbout } from "./warnings.js";
import { howToAmend, howToCorrect, howToResume, progressFigures, statusText, typed } from "./wording.js";

const LONGEST_LINE = 1000;

/** The part of a journal record that a person wants to read. */
interface Milestone {
  kind: string;
  summary: string;
  todos: { text: string }[];
  detail: string[];
}

const TITLES: Record<string, string> = {
  analysis: "analysed",
  plan: "planned",
  sprint: "sprint accepted",
  execution: "change written",
  review: "reviewed",
  fix: "fixed",
  delivery: "delivered",
};

/** A review round that another follows ends no phase, and an analysis with questions has their comment. */
export function isMilestone(run: Run, { kind }: Milestone): boolean {
  if (kind === "review") return run.phase !== "reviewing";
  if (kind === "execution") return typeOf(run) !== "RESEARCH";
  return kind === "analysis" ? run.analysis?.go === true : kind in TITLES;
}

const listed = (lines: string[]): Block => ({ head: "", rows: lines.map((line) => `- ${inline(line, LONGEST_LINE)}`) });

export function milestoneComment({ kind, summary, todos, detail }: Milestone): string {
  return document([
    `### Harness: ${TITLES[kind] ?? kind}`,
    inline(summary, 2 * LONGEST_LINE),
    listed([...todos.map(({ text }) => text), ...detail]),
  ]);
}

export function deliveryComment(run: Run): string {
  const doubts = [...warningsAbout(run).map(({ text }) => text), ...ciDoubts(run), ...concernsAbout(run)];
  return document([
    `### Harness: ${TITLES.delivery}${run.proof?.kind === "unproven" ? ", but not proven" : ""}`,
    run.pr_url ? `Pull request: ${link(run.pr_url, run.pr_url)}` : `The change is on the branch ${code(run.branch)}.`,
    progressFigures(run),
    listed(proofLines(run).map((line) => `Proof: ${line}`)),
    bullets(
      "Needs a look",
      [...doubts, ...run.notices].map((text) => inline(text, LONGEST_LINE)),
    ),
  ]);
}

export function closedPullComment({ pr_url: url, issue_id }: Run): string {
  return document([
    "### Harness: pull request closed",
    `${link("The pull request", url ?? "")} was closed unmerged. To have the work done again, see that this item is open, ` +
      `and edit its description. Then, unless it is watched, run ${code(`harness run ${issue_id}`)}.`,
  ]);
}

const whenHeard = ({ workflow, issue_id }: Run) =>
  workflow === null
    ? `A comment is read by ${code(`harness run ${issue_id}`)}, or by a \`harness run --watch\` that is running.`
    : "A comment is read at the next sweep.";

function howToGoOn(run: Run): string | null {
  if (waitsFor(run, "question"))
    return `Comment \`/harness continue\` and your answer. The command alone leaves it to Harness's judgement. ${whenHeard(run)}`;
  const name = externalOf(run.issue_id);
  if (!waitsFor(run, "approval") || name === null || !EXTERNAL_TRACKERS[name].provesAuthors) return howToResume(run);
  return `To approve, comment \`/harness approve\`, or run ${typed(run, "approve")}. ${howToCorrect(run)} ${whenHeard(run)}`;
}

function whyStopped(run: Run): Block[] {
  if (waitsFor(run, "approval")) return [fenced(run.error ?? "")];
  if (waitsFor(run, "question") && run.analysis) {
    const rows = run.analysis.questions.map((question, index) => `${index + 1}. ${inline(question, LONGEST_LINE)}`);
    const parts = proposedSplit(run).map(({ title, body }) => inline(`${title}: ${body}`, LONGEST_LINE));
    return [
      { head: "Before work can start:\n", rows },
      experimentBlock(run),
      bullets("The analyst would split it into", parts),
    ];
  }
  const [reason = "", ...output] = (run.error ?? "").trim().split(/\n[ \t]*\n/);
  return [inline(reason, 3 * LONGEST_LINE), output.length > 0 ? fenced(output.join("\n\n")) : null];
}

export function stopComment(run: Run): string {
  return document([`### Harness: ${statusText(run)}`, ...whyStopped(run), howToAmend(run), howToGoOn(run)]);
}
