import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { Failure, messageOf } from "../base/failure.js";
import { localRunId } from "../run/names.js";
import { firstHeading } from "./first-heading.js";
import { splitFrontMatter } from "./front-matter.js";
import { hasLabel } from "./labels.js";
import type { Issue } from "./tracker.js";

const LARGEST_FILE_KB = 256;
const LONGEST_SLUG = 40;
const LONGEST_SENTENCE_TITLE = 100;

function localIssue(id: string, title: string, body: string, labels: string[]): Issue {
  return { id, number: null, url: null, title, body, state: "open", labels, author: null };
}

function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

async function readText(path: string): Promise<string> {
  const refuse = (cause: string) => new Failure("config", `The issue ${path} ${cause}`);
  const unreadable = (error: unknown): never => {
    throw refuse(
      isMissing(error)
        ? "does not exist. Check the path; a sentence goes after -m."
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

async function load(path: string): Promise<{ issue: Issue; statesLabels: boolean }> {
  const { title, labels, markdown } = splitFrontMatter(await readText(path), path);
  const heading = title ? null : await firstHeading(markdown);
  const name = basename(path);
  // The first line keeps its indentation, which may make it code.
  const body = (heading?.rest ?? markdown).replace(/^\s*\n/, "").trimEnd();
  const chosenTitle = title || heading?.title || name.replace(/\.md$/i, "");
  return {
    issue: localIssue(localRunId(name), chosenTitle.replaceAll("\n", " "), body, labels ?? []),
    statesLabels: labels !== undefined,
  };
}

/** The title is the front matter's, or else the first heading, or else the file's name. */
export async function readLocalIssue(path: string): Promise<Issue> {
  return (await load(path)).issue;
}

/** An issue is ready when its front matter has no `labels`, or one of these. */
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
      const { issue, statesLabels } = await load(join(dir, name));
      if (!statesLabels || labels.some((label) => hasLabel(issue.labels, label))) ready.push(issue);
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
