import type { ReportPart } from "../run/research.js";
import type { Run } from "../run/schema.js";
import { document, table } from "./document.js";
import { cell, code, fenced, inline } from "./escape.js";
import { openFindings } from "./reviews.js";
import { counted } from "./wording.js";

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

export function researchComment(run: Run, parts: ReportPart[]): string {
  const quotations = counted(parts.filter(({ type }) => type === "quotation").length, "quotation");
  const checked =
    `Harness found every quoted passage at its source (${quotations}), with files as of ${code(run.base_commit.slice(0, 7))}. ` +
    `The reasoning is a model's, and passed review in round ${run.review_history.length}.`;
  return document([`## Report: ${inline(run.title)}`, findingsText(parts), "---", checked, openFindings(run)]);
}
