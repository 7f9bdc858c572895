import { QUOTATION_FORM } from "../../agent/roles/issue-types.js";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { findingsText, LONGEST_FINDINGS } from "../../report/research.js";
import { REPORT_FILE } from "../../run/names.js";
import type { Quotation, Source } from "../../run/research.js";
import { holdsPassage, sourceOf } from "./citation.js";
import { reportParts } from "./report-parts.js";

const LONGEST_REPORT = 30_000;
const MOST_QUOTATIONS = 50;
/** A few letters are found in any source. */
const SHORTEST_PASSAGE = 8;
const LONGEST_PASSAGE = 2_000;
/** The parser takes quadratic time on this. */
const TOO_DEEP = /^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])[ \t])){30}/m;

const FORM = `Write each quotation like this:\n\n${QUOTATION_FORM}`;

/** Gives a source's text, or throws an error that says why it cannot. */
export type SourceReader = (source: Source) => Promise<string>;

async function faultOf({ passage, source: written }: Quotation, read: SourceReader): Promise<string | null> {
  if (written === null) return "It names no source. End it with a line `> Source: ...`, or make it plain text.";
  const { length } = passage.trim();
  if (length < SHORTEST_PASSAGE || length > LONGEST_PASSAGE) {
    return `Quote between ${SHORTEST_PASSAGE} and ${LONGEST_PASSAGE} characters.`;
  }
  const source = sourceOf(written);
  if (source === null) return 'Cite a call as `mcp: TOOL {"argument": "value"}`, with its arguments as JSON.';
  try {
    if (holdsPassage(await read(source), passage, source.kind)) return null;
  } catch (error) {
    return `Its source could not be read. ${messageOf(error)}`;
  }
  return `It is not in ${written}. Read that again and copy the passage exactly, or drop the claim.`;
}

/** What is wrong with a report, in words for the executor. Null when every quotation is at its source. */
export async function reportFaults(markdown: string | null, read: SourceReader): Promise<string | null> {
  if (markdown === null) return `There is no report. Write it to ${REPORT_FILE}, at the repository's root. ${FORM}`;
  const tooLong = `${REPORT_FILE} must fit in one comment: ${LONGEST_REPORT} characters and ${MOST_QUOTATIONS} quotations, with little markup. Make it shorter.`;
  if (markdown.length > LONGEST_REPORT || TOO_DEEP.test(markdown)) return tooLong;
  const parts = reportParts(markdown);
  const quotations = parts.filter((part) => part.type === "quotation");
  if (quotations.length > MOST_QUOTATIONS || findingsText(parts).length > LONGEST_FINDINGS) return tooLong;
  if (quotations.length === 0) return `${REPORT_FILE} quotes no source. ${FORM}`;

  const faults: string[] = [];
  for (const quotation of quotations) {
    const fault = await faultOf(quotation, read);
    if (fault !== null)
      faults.push(`${REPORT_FILE}:${quotation.line}: ${JSON.stringify(clip(quotation.passage, 120))}\n${fault}`);
  }
  return faults.join("\n\n") || null;
}
