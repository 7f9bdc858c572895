import type { Convention } from "../run/convention/convention.js";
import { changeTypeOf, fitted, subjectLine, type Gist } from "../run/convention/subject.js";
import type { Run } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { commitText, oneLine, withoutMentions } from "./escape.js";

const LONGEST_TITLE = 256;
const LONGEST_ITEM = 122;

/** `first` is the work as it is first published, and `generated` the generated files that follow it. */
export type CommitKind = "first" | "generated" | "fix" | "merge";

export interface CommitFacts {
  kind: CommitKind;
  /** The files that it changes. */
  paths: string[];
  /** What a fix does, in a few words. */
  summary?: string;
}

function plainTitle(run: Run): string {
  const title = oneLine(run.title, LONGEST_TITLE) || `Changes for ${oneLine(run.issue_id)}`;
  return oneLine(commitText(title), LONGEST_TITLE);
}

function gistOf(run: Run, { kind, paths, summary = "" }: CommitFacts): Gist {
  const about = { paths, issueNumber: run.issue_number };
  if (kind === "generated") return { ...about, type: "chore", title: "Update generated files" };
  if (kind !== "fix") return { ...about, type: changeTypeOf(run, paths), title: plainTitle(run) };
  const title = commitText(oneLine(summary, 72)) || "Follow up on the pull request";
  return { ...about, type: changeTypeOf({ title: "fix", analysis: null }, paths), title };
}

/** Of the pull request, which a squash makes into a subject. */
export function titleOf(run: Run, paths: string[], convention: Convention): string {
  return commitText(subjectLine(gistOf(run, { kind: "first", paths }), convention));
}

function bodyLines(run: Run, { kind }: CommitFacts, isTitleCut: boolean): string[] {
  if (kind === "generated") return [`They belong to "${plainTitle(run)}".`];
  if (kind !== "first") return [];
  // As list items, foreign lines cannot pass for trailers such as Co-authored-by.
  const items = [...(isTitleCut ? [run.title] : []), ...liveTasks(run).map(({ title }) => title)];
  return items.map((item) => `- ${oneLine(item)}`);
}

/** Only the pull request closes the issue; its commits refer to it. */
export function commitMessage(run: Run, facts: CommitFacts, convention: Convention): string {
  const harmless = (text: string) => withoutMentions(commitText(text));
  const gist = gistOf(run, facts);
  // Linters know git's own words for a merge, and let them pass.
  const subject =
    facts.kind === "merge"
      ? harmless(`Merge branch '${run.base_branch}' into ${run.branch}`)
      : commitText(subjectLine({ ...gist, title: harmless(gist.title) }, convention));
  const longest = Math.min(convention.maxBodyLine, facts.kind === "first" ? LONGEST_ITEM : Infinity);
  const body = harmless(bodyLines(run, facts, subject.includes("…")).join("\n"))
    .split("\n")
    .map((line) => fitted(line, longest));
  const reference = run.issue_number === null ? null : `Refs #${run.issue_number}`;
  return `${[subject, body.join("\n"), reference].filter(Boolean).join("\n\n")}\n`;
}
