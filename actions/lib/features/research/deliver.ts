import type { Git } from "../../git/git.js";
import { document, table } from "../../report/document.js";
import { cell, code, fenced, inline, logText } from "../../report/escape.js";
import { openFindings } from "../../report/reviews.js";
import { counted } from "../../report/wording.js";
import { typeOf } from "../../run/analysis.js";
import { keptReportPath, REPORT_FILE, workBranch } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { headOf, succeed } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import type { Tracker } from "../../trackers/tracker.js";
import type { ReportPart } from "./report.js";

/** Leaves room in one comment for Harness's own words. */
export const LONGEST_FINDINGS = 55_000;
/** `fenced` cuts what is longer. */
const BLOCKS = /[^]{1,5000}(?:\n|$)|[^]{1,5000}/gu;

function tableText([columns = [], ...rows]: string[][]): string {
  const cells = (row: string[]) => row.map((text) => cell(text, Infinity));
  const listing = table(cells(columns), rows.map(cells));
  return [listing.head, ...listing.rows].join("\n");
}

function partText(part: ReportPart, before: ReportPart | undefined): string {
  switch (part.type) {
    case "heading":
      return `${"#".repeat(Math.min(6, part.depth + 2))} ${inline(part.text)}`;
    case "prose":
      // Any other part ends the list, and an indent after that would make code.
      return (before?.type === "prose" ? part.lead : part.lead.trimStart()) + inline(part.text, Infinity);
    case "code":
      return (part.text.match(BLOCKS) ?? []).map(fenced).join("\n\n");
    case "table":
      return tableText(part.rows);
    case "quotation":
      return `${fenced(part.passage)}\n\nSource: ${code(part.source ?? "")}`.replace(/^/gm, "> ");
  }
}

/** The executor's report with its structure kept, and no mention, link, image or HTML left live. */
export function findingsText(parts: ReportPart[]): string {
  return parts.map((part, index) => partText(part, parts[index - 1])).join("\n\n");
}

function researchComment(run: Run, parts: ReportPart[]): string {
  const quotations = counted(parts.filter(({ type }) => type === "quotation").length, "quotation");
  const checked =
    `Harness found every quoted passage at its source (${quotations}), with files as of ${code(run.base_commit.slice(0, 7))}. ` +
    `The reasoning is a model's, and passed review in round ${run.review_history.length}.`;
  return document([`## Report: ${inline(run.title)}`, findingsText(parts), "---", checked, openFindings(run)]);
}

export async function reportIn(git: Git, commit: string): Promise<string | null> {
  return (await git.readFile(commit, REPORT_FILE))?.toString() ?? null;
}

async function post(tracker: Tracker, { run, claim }: RunWriter, markdown: string): Promise<string | null> {
  const discussion = tracker.discussion(run.issue_id);
  if (discussion === null) return null;
  await claim.confirm();
  return `${run.issue_url}#issuecomment-${await discussion.put({ name: "report", markdown })}`;
}

/** Ends a RESEARCH run. Its quotations were found before the review of this very commit, and are not sought again. */
export async function deliverReport({
  repo,
  tracker,
  secrets,
  writer,
}: Pick<Host, "repo" | "tracker" | "secrets"> & { writer: RunWriter }): Promise<void> {
  const { reportParts } = await import("./report.js");
  const parts = reportParts(secrets.redact((await reportIn(repo.git, headOf(writer.run))) ?? ""));
  const markdown = researchComment(secrets.redactAll(writer.run), parts);
  const url = await post(tracker, writer, markdown);
  await writer.release(
    "succeed",
    (run) => {
      run.report_url = url;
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
  if (run.status !== "succeeded" || run.issue_number !== null || typeOf(run) !== "RESEARCH") return "";
  const report = await (await store.read()).file(keptReportPath(run.issue_id));
  return report === null ? "" : `${logText(report.toString())}\n`;
}
