import { clip } from "../base/text.js";
import type { Run } from "../run/schema.js";
import { proposedSplit } from "../run/split.js";
import { foldedSection, type Block } from "./document.js";
import { code, inline, oneLine, paragraphs, withoutMentions } from "./escape.js";
import { howToSplit } from "./wording.js";

const NOTICE_START = "The analyst would split this issue into:";
/** With the answers and the analyst's own text, this stays within what an issue's body may hold. */
const LONGEST_QUOTE = 30_000;
const LONGEST_COMMENTS = 15_000;

export function splitNotice(run: Run): string {
  const titles = proposedSplit(run).map(({ title }) => title);
  return `${NOTICE_START} ${oneLine(titles.join("; "), 600)}. ${howToSplit(run) ?? ""}`.trim();
}

export const isSplitNotice = (notice: string) => notice.startsWith(NOTICE_START);

/** The sub-issues, or before a split the whole text of each, since the person who asks for them vouches for it. */
export function splitSection(run: Run): Block[] {
  const proposed = proposedSplit(run);
  if (run.split) {
    const { by, issues } = run.split;
    if (issues.length === 0) return [`${inline(by)} has asked for sub-issues, which are not all open yet.`];
    const rows = issues.map(
      ({ name }, index) =>
        `${index + 1}. ${/^#\d+$/.test(name) ? name : code(name)} ${inline(proposed[index]?.title ?? "")}`,
    );
    const isDoubled = run.pull?.state === "open" && "The pull request does the same work as these, so close it.";
    return [{ head: `### Sub-issues, opened for ${inline(by)}\n`, rows }, isDoubled || null];
  }
  const rows = proposed.map(({ title, body, blocked_by }, index) => {
    const order = blocked_by.length > 0 ? ` (after ${blocked_by.join(", ")})` : "";
    return `**${index + 1}\\. ${inline(title)}**${order}\n\n${paragraphs(body)}\n`;
  });
  return foldedSection("The proposed sub-issues", [{ head: "", rows }]);
}

/** Those whom the issue mentions have been told once. In code, an `@` mentions nobody and must stay as it is. */
function quoted(markdown: string): string {
  const pieces = markdown.split(/(```[^]*?```|`[^`\n]+`)/);
  return pieces
    .map((piece, index) => (index % 2 === 0 ? withoutMentions(piece) : piece))
    .join("")
    .replace(/\r\n?/g, "\n")
    .replace(/^/gm, "> ");
}

/** All that a run needs to do one part by itself: the part, its bounds, what trusted people said and the whole request. */
export function subIssueText(parent: Run, index: number, comments: { author: string; text: string }[]): string {
  const proposed = proposedSplit(parent);
  const others = proposed.filter((_, other) => other !== index).map(({ title }) => `- ${inline(title)}`);
  const answers = parent.clarifications.flatMap(({ questions, replies }) =>
    replies.length === 0 ? [] : [...questions, ...replies.map(({ text }) => text)],
  );
  const said = comments.map(({ author, text }) => quoted(`${inline(author)} wrote:\n\n${text}`)).join("\n\n");
  return [
    paragraphs(proposed[index]?.body ?? ""),
    `Do only what this issue's title and the text above ask for. Other issues cover these:\n\n${others.join("\n")}`,
    answers.length > 0 && `Questions that were answered:\n\n${quoted(paragraphs(answers.join("\n\n")))}`,
    said && `Maintainers' comments on the whole request:\n\n${clip(said, LONGEST_COMMENTS)}`,
    `For context, this is the whole request:\n\n${clip(quoted(`${inline(parent.title)}\n\n${parent.body}`), LONGEST_QUOTE)}`,
  ]
    .filter(Boolean)
    .join("\n\n")
    .trim();
}
