import type { RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { inline } from "../../report/escape.js";
import { descriptionOf, issueLine, markedEvidence, pullRequestBody } from "../../report/pull-request.js";
import type { Run } from "../../run/schema.js";
import { liveTasks } from "../../run/tasks.js";
import type { ChangeType } from "./subject.js";

const LONGEST_BODY = 65_536;
const MOST_ITEMS = 12;

/** Maps a heading to its topic; the first matching row wins. A null topic is one that only a person can answer. */
const TOPICS = [
  [
    null,
    /check ?list|before|agree|licen[sc]e|\b(cla|dco|ai|llm)\b|screen|breaking|release|changelog|security|risk|roll ?back/i,
  ],
  [null, /user.facing|reviewer|deploy|migrat|depend|impact|configuration|environment|current behaviou?r|reproduc/i],
  ["type", /\b(types?|kinds?|category)\b/i],
  ["summary", /summary|descri|overview|^\W*what(?!.*\b(issues?|test\w*|problem)\b)|about|purpose/i],
  ["issue", /\b(issues?|tickets?|closes|fixes|resolves)\b/i],
  ["testing", /\btest|verif|validat|\bqa\b/i],
  ["why", /\bwhy\b|motivation|^\W*context|background|problem|rationale/i],
  ["changes", /change|\bhow\b|implementation|approach|solution/i],
] as const;
type Topic = NonNullable<(typeof TOPICS)[number][0]>;

const TYPE_WORDS: Record<ChangeType, string> = {
  fix: "A bug fix.",
  feat: "A feature.",
  docs: "Documentation.",
  test: "Tests.",
  chore: "Maintenance.",
};

const EMPTY_ITEMS = /(\n+ *[-+*] *)+$/;
const TICKED = /^([ \t>]*(?:[-+*]|\d+[.)])[ \t]+)\[[xX]\]/gm;
/** A closing keyword with a placeholder, or with an example number that would close somebody's issue. */
const CLOSING =
  /\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?) +#(?: ?\([^()\n]*\)| ?<[\w -]+>|\[[\w -]+\]|\{[\w -]+\}|[\w?-]*)/gi;

function bulletList(lead: string, items: string[]): string {
  const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
  const rows = [...items.slice(0, MOST_ITEMS), ...more].map((item) => `- ${item}`);
  return items.length === 0 ? "" : `${lead}\n\n${rows.join("\n")}`;
}

function answersFor(run: Run, type: ChangeType): Record<Topic, string> {
  const specs = (run.analysis?.specs ?? []).map(({ text }) => inline(text));
  const tasks = liveTasks(run).map(({ title }) => inline(title));
  return {
    type: TYPE_WORDS[type],
    summary: descriptionOf(run) || inline(run.title),
    issue: issueLine(run) ?? "",
    testing: "See Evidence, below, for what Harness ran and what proves the change.",
    why: bulletList("The issue asks for this:", specs) || inline(run.title),
    changes: bulletList("The work, task by task:", tasks),
  };
}

const rangeOf = ({ position }: RootContent) => ({ start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 });

/** Many templates write a heading as a line in bold, or as a line that ends in a colon. */
function headingOf(node: RootContent, template: string): string | null {
  const text = template.slice(rangeOf(node).start, rangeOf(node).end);
  if (node.type === "heading") return text.replace(/<!--.*/s, "");
  return node.type === "paragraph"
    ? (/^(\*\*|__).+\1:?$|^\w.{0,80}:$/m.exec(text.split("\n", 1).join(""))?.input ?? null)
    : null;
}

/** Each answer goes at the end of the first section that asks for it. */
function insertAnswers(template: string, answers: Record<Topic, string>): string {
  const sections: { topic: Topic | null; start: number; end: number }[] = [];
  for (const node of fromMarkdown(template).children) {
    const heading = node.type === "thematicBreak" ? "" : headingOf(node, template);
    const last = sections.at(-1);
    if (heading !== null)
      sections.push({ topic: TOPICS.find(([, asks]) => asks.test(heading))?.[0] ?? null, ...rangeOf(node) });
    else if (last) last.end = rangeOf(node).end;
  }
  const has = (topic: Topic) => sections.some((section) => section.topic === topic);
  const unused = { ...answers };
  if (!has("summary")) unused.changes = unused.summary;

  let [filled, done] = ["", 0];
  for (const { topic, start, end } of sections) {
    if (topic === null || unused[topic] === "") continue;
    const shown = template.slice(start, end).replace(/<!--.*?-->/gs, "");
    if (topic !== "issue" || shown.search(CLOSING) < 0) {
      filled += `${template.slice(done, end).replace(EMPTY_ITEMS, "")}\n\n${unused[topic]}\n`;
      done = end + Number(template.startsWith("\n\n", end));
    }
    unused[topic] = "";
  }
  return (filled + template.slice(done)).trim();
}

/** An unclosed comment, code fence or `<details>` would swallow the text after it. */
function endsCleanly(markdown: string): boolean {
  const count = (tag: RegExp) => markdown.match(tag)?.length ?? 0;
  const isClosed =
    count(/<details\b/gi) <= count(/<\/details>/gi) && markdown.lastIndexOf("<!--") <= markdown.lastIndexOf("-->");
  return isClosed && fromMarkdown(`${markdown}\n\n# next`).children.at(-1)?.type === "heading";
}

/**
 * The template with what Harness knows filled in, followed by the evidence. Checkboxes are cleared, since only a person
 * may tick them. Null when the whole evidence would not fit.
 */
export function withTemplate(template: string, run: Run, type: ChangeType): string | null {
  const blank = template
    .replace(/\r\n?/g, "\n")
    .replace(TICKED, "$1[ ]")
    .replace(new RegExp(`^${CLOSING.source} *$`, "gim"), (line) => (run.issue_number === null ? "" : line))
    .replace(CLOSING, run.issue_number === null ? "$1 no issue" : `$1 #${run.issue_number}`);
  const answers = answersFor(run, type);
  const filled = insertAnswers(blank, answers);
  // The evidence keeps its own `Closes` line, since one in the template may be in a comment, or be edited away.
  const parts = [filled, markedEvidence(pullRequestBody(run, filled.includes(answers.summary)))];
  const body = `${(endsCleanly(blank) ? parts : parts.reverse()).join("\n\n")}\n`;
  return body.length <= LONGEST_BODY ? body : null;
}
