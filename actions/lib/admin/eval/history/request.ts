// What the agents are asked for, and whether that is enough to pass the hidden tests.
import { addedLines, type ChangedFile } from "../../../evidence/change.js";
import type { Git } from "../../../git/git.js";
import type { Issue } from "../../../trackers/tracker.js";
import type { PastChange } from "./commits.js";

export type ReadIssue = (number: number) => Promise<Issue | null>;

export interface PastRequest {
  title: string;
  body: string;
  /** The issue that it was taken from, if any. */
  issue: number | null;
}

const FEWEST_WORDS = 3;
const MOST_ISSUES_TRIED = 5;
const CLOSES = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:#|GH-|(https?:\/\/\S+\/issues\/))(\d{1,9})\b/gi;
const MERGE_SUBJECT = /^Merged? (pull request|(remote-tracking )?branch|tag|commit|in|PR)\b.*/;
const TRAILER =
  /^([\w-]+-by|Change-Id|Reviewed-on|PR-URL|git-svn-id): .*|^\(cherry picked from .*|^See merge request .*/gim;
const LINK_TO_CHANGE = /https?:\/\/\S+\/(commits?|pulls?|compare|merge_requests)\/[^\s)>]+| ?\(#\d+\)/g;
const HASH = /\b[\da-f]{7,64}\b/g;

/** An issue that a message closes, or else one that a subject names. The number of a pull request finds none. */
async function linkedIssue(messages: string[], readIssue: ReadIssue): Promise<Issue | null> {
  const closed = messages.flatMap((message) => [...message.matchAll(CLOSES)]);
  const named = messages.flatMap((message) => [...message.replace(/\n.*/s, "").matchAll(/(?<![\w/])()#(\d{1,9})\b/g)]);
  for (const [, address, number] of [...closed, ...named].slice(0, MOST_ISSUES_TRIED)) {
    const issue = await readIssue(Number(number));
    if (issue && (!address || issue.url?.toLowerCase().startsWith(address.toLowerCase()))) return issue;
  }
  return null;
}

/** An issue may have been edited to point at its fix, so it is cleaned as a message is. */
async function withoutPointers(git: Git, text: string): Promise<string> {
  let cleaned = text.replace(/\r\n?/g, "\n").replace(TRAILER, "").replace(LINK_TO_CHANGE, "");
  for (const hash of new Set(cleaned.match(HASH))) {
    if (await git.resolve(`${hash}^{commit}`)) cleaned = cleaned.replace(new RegExp(`\\b${hash}\\b`, "g"), "[commit]");
  }
  return cleaned.trim();
}

/** Null when it says too little to work from. */
export async function requestOf(git: Git, change: PastChange, readIssue: ReadIssue): Promise<PastRequest | null> {
  const messages = change.messages.map((message) => message.replace(MERGE_SUBJECT, "").trim());
  const issue = await linkedIssue(messages, readIssue);
  // A merge's message often repeats the subject of its one commit.
  const paragraphs = new Set(messages.flatMap((message) => message.split(/\n{2,}/)));
  const text = await withoutPointers(git, issue ? `${issue.title}\n${issue.body}` : [...paragraphs].join("\n\n"));
  // Scripts that have no spaces get a word for each character.
  const words = text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\p{L}+/gu) ?? [];
  if (words.length < FEWEST_WORDS) return null;
  const [title = "", ...lines] = text.split("\n");
  return { title, body: lines.join("\n").trim(), issue: issue?.number ?? null };
}

const NAME = /[A-Za-z_]\w{2,}/g;
const QUOTED = /(["'`])((?:\\.|(?!\1).)*)\1/g;
const squeezed = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/**
 * The names and quoted phrases that the fix brings in and the hidden tests use, although neither the request nor the
 * earlier code has them. A right solution would fail those tests unless it guessed them.
 */
export async function ungivenNames(git: Git, { parent, files }: PastChange, request: PastRequest): Promise<string[]> {
  const added = (among: ChangedFile[], part: "source" | "test") =>
    among.flatMap((file) => addedLines(file, part).map(({ text }) => text)).join("\n");
  const sources = files.filter(({ role }) => role === "source");
  const source = [...sources.map(({ path }) => path), added(sources, "source")].join("\n");
  const tests = added(files, "test");
  const namesInTests = new Set(tests.match(NAME));
  const phrases = [...source.matchAll(QUOTED)].map(([, , text = ""]) => text.trim());
  const given = squeezed(request.title + request.body);
  const shared = new Set([
    ...(source.match(NAME) ?? []).filter((name) => namesInTests.has(name)),
    ...phrases.filter((text) => /\w \w/.test(text) && tests.includes(text)),
  ]);
  const ungiven: string[] = [];
  for (const name of [...shared].filter((text) => !given.includes(squeezed(text)))) {
    const args = ["grep", "--quiet", "--fixed-strings", "--word-regexp", "--no-recurse-submodules", "-e", name, parent];
    if ((await git.attempt([...args, "--"])).code !== 0) ungiven.push(name);
  }
  return ungiven;
}
