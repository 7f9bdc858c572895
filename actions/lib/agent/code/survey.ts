// A bounded look at a checkout, for an opening message: which files and lines bear on some texts.
import { lstat, realpath } from "node:fs/promises";
import { posix } from "node:path";
import pLimit from "p-limit";
import { literalPattern } from "../../base/text.js";
import type { AgentContext } from "../context.js";
import { readTextFile } from "../tools/text-file.js";
import { locate } from "../tools/workspace-path.js";
import { bulkKindOf, saysGenerated } from "./bulk.js";
import { placesIn, wordsIn, type Place } from "./mentions.js";
import { isSource, nameDefinedAt } from "./symbols.js";

export interface SurveyedFile {
  path: string;
  lines: string[];
}

export interface Survey {
  /** The files that were read, the most relevant first. */
  files: SurveyedFile[];
  /** What the texts point to. */
  pointed: Place[];
  /** Where the words of the texts are defined, or occur if they are rare, the most telling first. */
  found: Place[];
  words: Set<string>;
}

/** However large the repository, only this much of it is read. The rest is known by its paths. */
const MOST_FILES = 120;
const MOST_POINTED_FILES = 30;
const LARGEST_SCANNED = 150_000;
const LARGEST_POINTED = 2_000_000;
const READS_AT_ONCE = 16;

/** A word that is defined or used in more places than this points to none of them. */
const MOST_HITS = 3;
const POINTED_SCORE = 100;
const DEFINED_SCORE = 3;

const DOCUMENT = /\.(?:mdx?|rst|adoc|txt)$/;
const SIDE_FILE = /(?:^|[/._-])(?:tests?|specs?|examples?|fixtures?|testdata|bench\w*|changelog)[/._-]/i;

/** Null for a file that is too large, or that read_file would refuse. Git is not asked, so nothing is ever fetched. */
export async function textOf(
  { workbench }: AgentContext,
  path: string,
  maxBytes = LARGEST_POINTED,
): Promise<string | null> {
  try {
    const absolute = posix.join(workbench.dir, path);
    // Walking a path link by link is slow, and only one with a link in it needs that.
    const isPlain = absolute === `${workbench.dir}/${path}` && (await realpath(absolute)) === absolute;
    const file = isPlain ? { absolute, relative: path } : await locate(workbench, path);
    return (await lstat(file.absolute)).size > maxBytes ? null : new TextDecoder().decode(await readTextFile(file));
  } catch {
    return null;
  }
}

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
const stemOf = (path: string) => /([^/.]*)[^/]*$/.exec(path)![1]!;

/** Scores each path that is worth reading by the terms that it holds. A term counts for less the more paths hold it. */
function scorePaths(files: readonly string[], words: string[], pointed: Set<string>): Map<string, number> {
  const names = [...words, ...[...pointed].map(stemOf)];
  const pieces = names.flatMap((name) => name.match(/[A-Z]?[a-z]{3,}|[A-Z]{2,}(?![a-z])/g) ?? []);
  const terms = new RegExp([...new Set(pieces.map((piece) => piece.toLowerCase()))].join("|") || "$^", "g");
  const folders = new Set([...pointed].map(folderOf));
  const counts = new Map<string, number>();
  const candidates = files
    .filter((path) => isSource(path) || DOCUMENT.test(path))
    .map((path) => {
      const held =
        path
          .toLowerCase()
          .match(terms)
          ?.filter((term, at, all) => all.indexOf(term) === at) ?? [];
      for (const term of held) counts.set(term, (counts.get(term) ?? 0) + 1);
      return { path, held };
    });
  const scored = candidates.map(({ path, held }) => {
    const named = held.reduce((sum, term) => sum + 4 / Math.log2(1 + counts.get(term)!), 0);
    const standing = (isSource(path) ? 0.5 : 0) - (SIDE_FILE.test(path) ? 0.5 : 0) - path.length / 200;
    return { path, score: named + standing + (folders.has(folderOf(path)) ? 1 : 0) };
  });
  const scores = new Map([...pointed].map((path, at) => [path, POINTED_SCORE * (pointed.size - at)]));
  for (const { path, score } of scored.sort((a, b) => b.score - a.score)) {
    if (scores.size >= MOST_FILES) break;
    if (!scores.has(path) && !bulkKindOf(path)) scores.set(path, score);
  }
  return scores;
}

/** A local issue may be a tracked file. It holds every word, and also the hidden text that no model is to see. */
function isTheIssue(path: string, content: string, title: string): boolean {
  const heading = new RegExp(`^(?:#+|title:)\\s*["']?${literalPattern(title)}["']?\\s*$`, "m");
  return DOCUMENT.test(path) && heading.test(content);
}

const lineAt = (path: string, line: number): Place => ({ path, lines: { first: line, last: line } });

/** For each word or phrase, the lines that define it and the lines that hold it. */
function findWords(files: SurveyedFile[], words: string[]) {
  const hits = new Map(words.map((word) => [word, { word, defined: [] as Place[], used: [] as Place[] }]));
  const anyWord = new RegExp(`\\b(?:${words.toSorted((a, b) => b.length - a.length).join("|")})\\b`, "g");
  for (const { path, lines } of words.length > 0 ? files : []) {
    lines.forEach((text, index) => {
      const held = text.match(anyWord);
      if (!held) return;
      for (const word of new Set(held)) hits.get(word)!.used.push(lineAt(path, index + 1));
      hits.get(nameDefinedAt(path, lines, index) ?? "")?.defined.push(lineAt(path, index + 1));
    });
  }
  return [...hits.values()];
}

/** `texts` come in order of importance. Each is already as a model may see it. */
export async function survey(context: AgentContext, title: string, texts: string[]): Promise<Survey> {
  const text = [...texts, title].join("\n");
  const { marked, plain } = wordsIn(text, title);
  const words = [...marked, ...plain];
  const places = placesIn(text, context.repository.files).filter(({ path, lines }) => lines ?? !bulkKindOf(path));
  const pointedFiles = new Set([...new Set(places.map(({ path }) => path))].slice(0, MOST_POINTED_FILES));
  const issues = `${posix.normalize(context.config.tracker.local_dir).replace(/\/$/, "")}/`;
  const others = context.repository.files.filter((path) => !(path.startsWith(issues) && path.endsWith(".md")));
  const scores = scorePaths(others, words, pointedFiles);

  const read = await pLimit(READS_AT_ONCE).map([...scores.keys()], async (path) => {
    const content = await textOf(context, path, pointedFiles.has(path) ? LARGEST_POINTED : LARGEST_SCANNED);
    if (content === null || (saysGenerated(content) && !pointedFiles.has(path))) return [];
    if (isTheIssue(path, content, title) && !pointedFiles.has(path)) return [];
    const lines = content.replace(/\r?\n$/, "").split(/\r?\n/);
    return [{ path, lines }];
  });
  const files = read.flat();

  const hits = findWords(files, words);
  const credit = (among: Place[], score: number) => {
    const paths = new Set(among.map(({ path }) => path));
    for (const path of paths) scores.set(path, scores.get(path)! + score / paths.size);
  };
  for (const { defined, used } of hits) {
    credit(defined, DEFINED_SCORE);
    credit(used, 1);
  }
  const ifRare = (among: Place[]) => (among.length <= MOST_HITS ? among : []);
  const byScore = (a: { path: string }, b: { path: string }) => scores.get(b.path)! - scores.get(a.path)!;
  const [best] = files.sort(byScore);
  const sawAll = scores.size < MOST_FILES;
  const found = hits.flatMap(({ word, defined, used }) => {
    const inPointed = defined.filter(({ path }) => pointedFiles.has(path));
    // Tests and documents repeat a word that the code itself holds only once or twice.
    const inCode = used.filter(({ path }) => isSource(path) && !SIDE_FILE.test(path));
    const uses = used.length > MOST_HITS ? inCode : used;
    const rare = ifRare([inPointed, defined].find((among) => among.length > 0) ?? uses);
    // A plain word may be rare only in the part that was read, or name a symbol by chance.
    const isTelling = marked.includes(word) || (sawAll && defined.length === 0);
    return rare.filter(({ path }) => isTelling || path === best?.path);
  });
  return { files, pointed: places, found: found.sort(byScore), words: new Set(words) };
}
