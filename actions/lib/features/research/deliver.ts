import type { Git } from "../../git/git.js";
import { document, table } from "../../report/document.js";
import { cell, code, fenced, inline, logText } from "../../report/escape.js";
import { openFindings } from "../../report/reviews.js";
import { counted } from "../../report/wording.js";
import { typeOf } from "../../run/analysis.js";
import { externalOf, isLocal, keptReportPath, REPORT_FILE, workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { headOf, succeed } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import type { Tracker } from "../../trackers/tracker.js";
import type { ReportPart } from "./report.js";

/** The longest rendered report. It leaves space in one comment for the text that Harness adds. */
export const LONGEST_RENDERED_REPORT = 55_000;
/** Splits code into blocks, since `fenced` truncates a longer text. */
const BLOCKS = /[^]{1,5000}(?:\n|$)|[^]{1,5000}/gu;

function tableText([columns = [], ...rows]: string[][]): string {
  const cells = (row: string[]) => row.map((text) => cell(text, Infinity));
  const listing = table(cells(columns), rows.map(cells));
  return [listing.head, ...listing.rows].join("\n");
}

function partText(part: ReportPart, previous: ReportPart | undefined): string {
  switch (part.type) {
    case "heading":
      return `${"#".repeat(Math.min(6, part.depth + 2))} ${inline(part.text)}`;
    case "prose":
      // Any other kind of part ends the list, and Markdown would then read an indent as code.
      return (previous?.type === "prose" ? part.lead : part.lead.trimStart()) + inline(part.text, Infinity);
    case "code":
      return (part.text.match(BLOCKS) ?? []).map((part) => fenced(part)).join("\n\n");
    case "table":
      return tableText(part.rows);
    case "quotation":
      return `${fenced(part.passage)}\n\nSource: ${code(part.source ?? "")}`.replace(/^/gm, "> ");
  }
}

/** Renders the executor's report with its structure kept, and its mentions, links, images and HTML made inert. */
export function renderReport(parts: ReportPart[]): string {
  return parts.map((part, index) => partText(part, parts[index - 1])).join("\n\n");
}

function researchComment(run: Run, parts: ReportPart[]): string {
  const quotations = counted(parts.filter(({ type }) => type === "quotation").length, "quotation");
  const checked =
    `Harness found every quoted passage at its source (${quotations}), with files as of ${code(run.base_commit.slice(0, 7))}. ` +
    `The reasoning is a model's, and passed review in round ${run.review_history.length}.`;
  return document([`## Report: ${inline(run.title)}`, renderReport(parts), "---", checked, openFindings(run)]);
}

export async function reportIn(git: Git, commit: string): Promise<string | null> {
  return (await git.readFile(commit, REPORT_FILE))?.toString() ?? null;
}

async function post(tracker: Tracker, { run, claim }: RunWriter, markdown: string): Promise<string | null> {
  const discussion = tracker.discussion(run);
  if (discussion === null) return externalOf(run.issue_id) && run.issue_url;
  await claim.confirm();
  return `${run.issue_url}#issuecomment-${await discussion.put({ name: "report", markdown })}`;
}

/** Posts the report and ends a RESEARCH run. Its quotations were already verified, before this commit's review. */
export async function deliverReport(parts: Pick<Host, "repo" | "tracker" | "secrets"> & { writer: RunWriter }) {
  const { repo, tracker, secrets, writer } = parts;
  const { reportParts } = await import("./report.js");
  const report = reportParts(secrets.redact((await reportIn(repo.git, headOf(writer.run))) ?? ""));
  const markdown = researchComment(secrets.redactAll(writer.run), report);
  const url = await post(tracker, writer, markdown);
  await writer.release(
    "succeed",
    (run) => {
      run.report_url = url;
      if (externalOf(run.issue_id)) run.outbox.push({ name: `${run.trace_id}/report`, markdown, delivers: true });
      succeed(run, null, new Date());
    },
    (run, draft) => {
      draft.moveBranch({ branch: workBranch(run.issue_id), to: null });
      draft.putText(keptReportPath(run.issue_id), markdown);
    },
  );
}

/** A local issue's report, for a terminal. Empty for any other run. */
export async function keptReportOf({ store }: Pick<Host, "store">, run: Run): Promise<string> {
  if (run.status !== "succeeded" || !isLocal(run) || typeOf(run) !== "RESEARCH") return "";
  const report = await (await store.read()).file(keptReportPath(run.issue_id));
  return report === null ? "" : `${logText(report.toString())}\n`;
}
