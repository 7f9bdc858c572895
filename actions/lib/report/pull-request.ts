import { accountOf, laterDescriptions } from "../run/accounts.js";
import { externalOf } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { constraintsOf } from "../run/statements.js";
import { liveTasks } from "../run/tasks.js";
import { amendmentTable, guidanceList, requestTable } from "./amendments.js";
import { ciEvidence } from "./ci.js";
import { CommandBlocks } from "./commands.js";
import { bullets, document, foldedSection, link, type Block } from "./document.js";
import { inline, paragraphs } from "./escape.js";
import { evidenceSummary, proofList, traceTable, warningList } from "./evidence.js";
import { earlierMinorFindings, findingsSentToFixer, openFindingItems, reviewTable } from "./reviews.js";
import { costTable, escalationList } from "./sections.js";
import { sprintTable } from "./sprints.js";

/** What changed and why, as it was first published. */
export function descriptionOf(run: Run): string {
  return paragraphs(accountOf(run, null).description || (run.plan?.summary ?? ""));
}

/**
 * The first screen says what changed, what proves it and what needs a look. The rest is folded. `isDescribed` means
 * that the repository's template holds the description. Only the pull request closes the issue, by its `Closes` line.
 */
export function pullRequestBody(run: Run, isDescribed = false): string {
  const commands = new CommandBlocks();
  return document([
    isDescribed ? null : descriptionOf(run),
    ...laterDescriptions(run).map((text) => `**Changed since:**\n${paragraphs(text)}`),
    "## Evidence",
    evidenceSummary(run),
    proofList(run),
    warningList(
      run,
      openFindingItems(run).map((item) => `A reviewer, ${item}`),
    ),
    guidanceList(run),
    requestTable(run),
    ...foldedSection("Specs and checks", [...traceTable(run, commands), ...amendmentTable(run, commands)]),
    ...foldedSection("CI", ciEvidence(run)),
    ...foldedSection("Reviews, plan and cost", [
      reviewTable(run),
      findingsSentToFixer(run),
      earlierMinorFindings(run),
      ...plan(run),
      costTable(run),
      escalationList(run),
    ]),
    issueLine(run),
  ]);
}

/** Only GitHub closes an issue by a word. An external tracker's own integration may act on its address. */
export function issueLine({ issue_id, issue_number, issue_url }: Run): string | null {
  if (issue_number !== null) return `Closes #${issue_number}`;
  return externalOf(issue_id) && issue_url && `For ${link(issue_id, issue_url)}`;
}

function plan(run: Run): Block[] {
  if (run.plan === null) return [];
  const isChanged = run.amendments.some(({ requests }) => requests.length > 0);
  const tasks = liveTasks(run).map(({ task_id, title }) => `**${inline(task_id)}** ${inline(title)}`);
  return [
    bullets(isChanged ? "The first plan, which later requests have changed" : "Plan", tasks),
    sprintTable(run),
    bullets(
      "Constraints",
      constraintsOf(run, run.plan.constraints).map((constraint) => inline(constraint)),
    ),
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
