import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import { localRunId } from "../../run/names.js";
import { hasLabel, type Issue } from "../tracker.js";
import { splitFrontMatter } from "./front-matter.js";

const LARGEST_FILE_KB = 256;
const LONGEST_SLUG = 40;
const LONGEST_SENTENCE_TITLE = 100;

// Only the block structure matters here. Inline markup is slow to parse, and a title keeps it as written.
const INLINE = ["attention", "autolink", "codeText", "htmlText", "labelStartImage", "labelStartLink", "labelEnd"];
/** Some shapes of Markdown take quadratic time, and a heading further down than this is no title. */
const SEARCHED_LENGTH = 10_000;

/** The first heading's text, and the Markdown without that heading if it was the first thing there. */
async function firstHeading(markdown: string): Promise<{ title: string; rest: string } | null> {
  const { fromMarkdown } = await import("mdast-util-from-markdown");
  const top = markdown.slice(0, `${markdown}\n`.lastIndexOf("\n", SEARCHED_LENGTH) + 1);
  const blocks = fromMarkdown(top, { extensions: [{ disable: { null: INLINE } }] }).children;
  for (const [index, block] of blocks.entries()) {
    if (block.type !== "heading" || block.children.length === 0) continue;
    const title = markdown.slice(
      block.children[0]?.position?.start.offset,
      block.children.at(-1)?.position?.end.offset,
    );
    // Markdown reads a paragraph with `---` right below it as a heading, but people usually mean a horizontal rule.
    const underlined = block.position?.start.line !== block.position?.end.line;
    if (underlined && (index > 0 || title.includes("\n"))) continue;
    return { title, rest: index === 0 ? markdown.slice(block.position?.end.offset) : markdown };
  }
  return null;
}

function localIssue(id: string, title: string, body: string, labels: string[]): Issue {
  return { id, number: null, url: null, title, body, state: "open", labels, author: null };
}

export const fileNameOf = (id: string) => `${id.replace(/^local-/, "")}.md`;

function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

async function readText(path: string): Promise<string> {
  const refuse = (cause: string) => new Failure("config", `The issue ${path} ${cause}`);
  const unreadable = (error: unknown): never => {
    throw refuse(
      isMissing(error)
        ? "does not exist. Check the path; a sentence goes after -m, and a tracker's item is named by its URL."
        : `cannot be read: ${messageOf(error)}`,
    );
  };

  const stats = await stat(path).catch(unreadable);
  if (!stats.isFile()) throw refuse("is not a file. Name a Markdown file.");
  if (stats.size > LARGEST_FILE_KB * 1024) {
    throw refuse(
      `is larger than ${LARGEST_FILE_KB} KB. Move logs and data to files of their own, and name them in it.`,
    );
  }
  const bytes = await readFile(path).catch(unreadable);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse("is not UTF-8 text. Save it as UTF-8.");
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

async function load(path: string): Promise<{ issue: Issue; hasLabelsField: boolean }> {
  const { title, labels, blocked_by = [], depends_on = [], markdown } = splitFrontMatter(await readText(path), path);
  const heading = title ? null : await firstHeading(markdown);
  const name = basename(path);
  // The first line keeps its indentation, which may make it code.
  const body = (heading?.rest ?? markdown).replace(/^\s*\n/, "").trimEnd();
  const chosenTitle = title || heading?.title || name.replace(/\.md$/i, "");
  const issue = localIssue(localRunId(name), chosenTitle.replaceAll("\n", " "), body, labels ?? []);
  const blockedBy = [...blocked_by, ...depends_on];
  return { issue: blockedBy.length > 0 ? { ...issue, blockedBy } : issue, hasLabelsField: labels !== undefined };
}

/** The title is the front matter's, or else the first heading, or else the file's name. */
export async function readLocalIssue(path: string): Promise<Issue> {
  return (await load(path)).issue;
}

/** An issue is ready when its front matter has no `labels` field, or has one of these labels. */
export async function listLocalIssues(
  dir: string,
  labels: readonly string[],
): Promise<{ ready: Issue[]; problems: string[] }> {
  const ready: Issue[] = [];
  const problems: string[] = [];
  const names = await readdir(dir).catch((error: unknown) => {
    if (!isMissing(error)) problems.push(`The issue folder ${dir} cannot be read: ${messageOf(error)}`);
    return [];
  });

  // Editors and macOS leave hidden companions, such as ._login.md, beside a file.
  const files = names.filter((name) => /^[^.].*\.md$/is.test(name));
  for (const name of files.sort(new Intl.Collator("en", { numeric: true }).compare)) {
    try {
      const { issue, hasLabelsField } = await load(join(dir, name));
      if (!hasLabelsField || labels.some((label) => hasLabel(issue.labels, label))) ready.push(issue);
    } catch (error) {
      problems.push(error instanceof Failure ? error.message : `${join(dir, name)}: ${messageOf(error)}`);
    }
  }
  return { ready, problems };
}

/** The same sentence gives the same id, so that running it again resumes its run. */
export function issueFromSentence(text: string): Issue {
  const sentence = text.replace(/\r\n?/g, "\n").trim();
  if (sentence === "") throw new Failure("config", "The message is empty. Say in a sentence what should change.");

  const words = sentence.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["issue"];
  const slug = [...words.join("-")].slice(0, LONGEST_SLUG).join("").replace(/-$/, "");
  const hash = createHash("sha256").update(sentence).digest("hex").slice(0, 8);

  const line = [...sentence.replace(/\n.*/s, "").trimEnd()];
  const title = line.length > LONGEST_SENTENCE_TITLE ? [...line.slice(0, LONGEST_SENTENCE_TITLE - 1), "…"] : line;
  return localIssue(localRunId(`${slug}-${hash}`), title.join(""), sentence, []);
}
