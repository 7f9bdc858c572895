import { commitText, oneLine, withoutMentions } from "../../report/escape.js";
import { accountOf } from "../../run/accounts.js";
import { isRequest, textOf } from "../../run/follow-up.js";
import { externalOf } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { liveTasks } from "../../run/tasks.js";
import { isDependency, isManifest } from "../../workspace/path-kinds.js";
import { changeTypeOf, subjectLine, truncate, type Convention, type SubjectContent } from "./subject.js";

const LONGEST_TITLE = 256;
const LONGEST_ITEM = 122;
const LINE_WIDTH = 72;

/** `first` is the work as it is first published, and `generated` the generated files that follow it. */
export type CommitKind = "first" | "generated" | "fix" | "merge";

interface CommitFacts {
  kind: CommitKind;
  /** The files that it changes. */
  paths: string[];
}

/** The executor's title names the change. The issue's often names only the symptom, and stands in when there is none. */
function plainTitle(run: Run): string {
  const title =
    oneLine(accountOf(run, null).title || run.title, LONGEST_TITLE) || `Changes for ${oneLine(run.issue_id)}`;
  return oneLine(commitText(title), LONGEST_TITLE);
}

const accountOfFix = (run: Run) => accountOf(run, run.follow.current?.cycle ?? 0);
const requestsOf = ({ follow }: Run) => follow.current?.asks.filter(isRequest) ?? [];

/** As a commit names it. Jira and Linear link a commit that holds an item's key. */
function issueName({ issue_id, issue_number }: Run): string | null {
  if (issue_number !== null) return `#${issue_number}`;
  return externalOf(issue_id) && issue_id.replace(/^[A-Z]+-(?=\w+-\d)/, "");
}

function contentOf(run: Run, { kind, paths }: CommitFacts): SubjectContent {
  const about = { paths, issue: issueName(run) };
  if (kind === "generated") {
    const hasManifest = paths.some((path) => isManifest(path) && !isDependency(path));
    return { ...about, type: "chore", title: hasManifest ? "Update dependencies" : "Update generated files" };
  }
  if (kind !== "fix") return { ...about, type: changeTypeOf(run, paths), title: plainTitle(run) };
  const usual = requestsOf(run).length === 0 ? "Make the failing checks pass" : "Make the requested changes";
  const title = commitText(oneLine(accountOfFix(run).title || usual, LONGEST_TITLE));
  return { ...about, type: changeTypeOf({ title: "fix", analysis: null }, paths), title };
}

/** The pull request's title. It follows the commit convention, since a squash merge makes it a subject. */
export function titleOf(run: Run, paths: string[], convention: Convention): string {
  return commitText(subjectLine(contentOf(run, { kind: "first", paths }), convention));
}

/** A line that looks like a trailer, such as Co-authored-by, or like the start of a patch, is made a list item. */
function wrapped(text: string, width: number): string[] {
  const pattern = new RegExp(String.raw`(?=\S)(.{1,${width}}|\S+)(?=\s|$)`, "g");
  return text
    .split("\n")
    .flatMap((line) => (line.length <= width ? [line.trimEnd()] : (line.match(pattern) ?? [])))
    .map((line) => (/^\s*(\w+(-\w+)+ *:|---|#|BREAKING.CHANGE)/.test(line) ? `- ${line.trim()}` : line));
}

function bodyLines(run: Run, { kind }: CommitFacts, isTitleCut: boolean, width: number): string[] {
  if (kind === "generated") return [`They belong to "${plainTitle(run)}".`];
  if (kind === "merge") return [];
  const { description } = kind === "fix" ? accountOfFix(run) : accountOf(run, null);
  if (description !== "") return wrapped(withoutMentions(commitText(description)), Math.min(width, LINE_WIDTH));
  // As list items, lines of untrusted text cannot pass for trailers.
  const tasks = [...(isTitleCut ? [plainTitle(run)] : []), ...liveTasks(run).map(({ title }) => title)];
  return (kind === "fix" ? requestsOf(run).map(textOf) : tasks).map((item) => `- ${oneLine(item)}`);
}

/** Only the pull request closes the issue; its commits refer to it. */
export function commitMessage(run: Run, facts: CommitFacts, convention: Convention): string {
  const sanitize = (text: string) => withoutMentions(commitText(text));
  const content = contentOf(run, facts);
  // Linters accept git's standard merge subject.
  const subject =
    facts.kind === "merge"
      ? sanitize(`Merge branch '${run.base_branch}' into ${run.branch}`)
      : commitText(subjectLine({ ...content, title: sanitize(content.title) }, convention));
  const longest = Math.min(convention.maxBodyLine, facts.kind === "generated" ? Infinity : LONGEST_ITEM);
  const body = sanitize(bodyLines(run, facts, subject.includes("…"), longest).join("\n"))
    .split("\n")
    .map((line) => truncate(line, longest));
  const issue = issueName(run);
  const reference = issue && `Refs ${issue}`;
  return `${[subject, body.join("\n"), reference].filter(Boolean).join("\n\n")}\n`;
}
