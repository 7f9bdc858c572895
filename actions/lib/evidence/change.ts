// A change as its files and hunks, and the variants of it that the proof is measured on.
import { isUtf8 } from "node:buffer";
import { diffArrays } from "diff";
import { applyChanges, changesBetween, commitTree, type Change } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { recordsDependencies } from "../workspace/path-kinds.js";
import { codeLines, inlineTestLines } from "./source-text.js";
import { isTestPath } from "./test-paths.js";

/** Lines `from` up to `to`, counted from 0. */
interface Span {
  from: number;
  to: number;
}

export interface Hunk {
  old: Span;
  new: Span;
}

/** One side of a changed file. The three lists have an entry for each line. */
export interface Side {
  lines: string[];
  code: string[];
  isTest: boolean[];
}

export type Role = "source" | "test" | "docs" | "manifest";

export interface ChangedFile extends Change {
  /** A source file counts as `test` or `docs` when only its tests or its comments change. */
  role: Role;
  old: Side;
  new: Side;
  /** Empty for a file that is not read as text. */
  hunks: Hunk[];
}

const LONGEST_FILE = 1_000_000;
const MOST_FILES_READ = 500;
const MOST_EDITS = 2000;
const DOCUMENT =
  /(^|\/)docs?\/.*\.(html|png|svg|jpe?g|gif)$|\.(md|mdx|rst|adoc)$|(^|\/)(README|CHANGE(LOG|S)|NEWS|HISTORY|AUTHORS|LICEN[CS]E|NOTICE)(\.txt)?$/i;

export function hunksBetween(old: string[], next: string[]): Hunk[] {
  const parts = diffArrays(old, next, { maxEditLength: MOST_EDITS });
  if (!parts) return [{ old: { from: 0, to: old.length }, new: { from: 0, to: next.length } }];
  const hunks: Hunk[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of parts) {
    const hunk = {
      old: { from: oldAt, to: added ? oldAt : (oldAt += count) },
      new: { from: newAt, to: removed ? newAt : (newAt += count) },
    };
    if (!added && !removed) continue;
    const last = hunks.at(-1);
    if (last?.old.to !== hunk.old.from || last.new.to !== hunk.new.from) hunks.push(hunk);
    else [last.old.to, last.new.to] = [oldAt, newAt];
  }
  return hunks;
}

export const within = <T>(items: T[], { from, to }: Span) => items.slice(from, to);

/** A side's code, either in its tests or outside them, with no blank lines. */
export function codeOf({ code, isTest }: Side, part: "source" | "test", span?: Span): string[] {
  const from = span?.from ?? 0;
  return code.slice(from, span?.to).filter((line, index) => line !== "" && isTest[from + index] === (part === "test"));
}

function sideOf(path: string, text: string | null): Side {
  const code = text === null ? [] : codeLines(path, text);
  return {
    lines: text?.split("\n") ?? [],
    code,
    isTest: isTestPath(path) ? code.map(() => true) : inlineTestLines(code),
  };
}

function roleOf(path: string, old: Side, next: Side, isText: boolean): Role {
  if (isTestPath(path)) return "test";
  if (recordsDependencies(path)) return "manifest";
  if (DOCUMENT.test(path)) return "docs";
  const differs = (part: "source" | "test") => codeOf(old, part).join("\n") !== codeOf(next, part).join("\n");
  if (!isText || old.lines.length === 0 || next.lines.length === 0 || differs("source")) return "source";
  if (differs("test")) return "test";
  return old.lines.join("\n") === next.lines.join("\n") ? "source" : "docs";
}

export async function readChange(git: Git, base: string, head: string): Promise<ChangedFile[]> {
  const files: ChangedFile[] = [];
  for (const change of await changesBetween(git, base, head)) {
    const { path, kind, mode } = change;
    const isRead = files.length < MOST_FILES_READ && (mode.startsWith("100") || kind === "deleted");
    const contents = isRead ? [await git.readFile(base, path), await git.readFile(head, path)] : [];
    const isText =
      isRead &&
      contents.every((bytes) => !bytes || (bytes.length <= LONGEST_FILE && isUtf8(bytes) && !bytes.includes(0)));
    const [old, next] = [0, 1].map((at) => sideOf(path, (isText && contents[at]?.toString()) || null)) as [Side, Side];
    files.push({
      ...change,
      role: roleOf(path, old, next, isText),
      old,
      new: next,
      hunks: hunksBetween(old.lines, next.lines),
    });
  }
  return files;
}

/** The lines of code that the change adds, in tests or outside them. */
export function addedLines(file: ChangedFile, part: "source" | "test"): { index: number; text: string }[] {
  return file.hunks
    .flatMap((hunk) => within(file.new.code, hunk.new).map((text, at) => ({ index: hunk.new.from + at, text })))
    .filter(({ index, text }) => text !== "" && file.new.isTest[index] === (part === "test"));
}

/** The old file with only these hunks applied. */
export function withHunks({ old, new: next }: ChangedFile, hunks: Hunk[]): string[] {
  const kept = (from = 0, to?: number) => old.lines.slice(from, to);
  const pieces = hunks.flatMap((hunk, index) => [
    kept(hunks[index - 1]?.old.to, hunk.old.from),
    within(next.lines, hunk.new),
  ]);
  return [...pieces.flat(), ...kept(hunks.at(-1)?.old.to)];
}

export async function rewritten(git: Git, file: ChangedFile, lines: string[]): Promise<Change> {
  return { ...file, object: await git.text(["hash-object", "-w", "--stdin"], { input: lines.join("\n") }) };
}

export async function commitWith(git: Git, parent: string, changes: Change[]): Promise<string> {
  if (changes.length === 0) return parent;
  return commitTree(git, await applyChanges(git, parent, changes), [parent], "A variant of the work", new Date());
}

/** A source file's old code, with the doc tests and the inline tests of its new version. Null if those are unchanged. */
function oldSourceWithNewTests(file: ChangedFile): string[] | null {
  const { path, old, new: next } = file;
  const isDocTest = (hunk: Hunk) =>
    [...within(old.code, hunk.old), ...within(next.code, hunk.new)].every((line) => line === "") &&
    within(next.lines, hunk.new).some((line) => /```|>>>|assert/.test(line));
  const docTests = file.hunks.filter(isDocTest);
  const hasNewTests = codeOf(old, "test").join("\n") !== codeOf(next, "test").join("\n");
  if (file.kind !== "edited" || (docTests.length === 0 && !hasNewTests)) return null;
  const documented = sideOf(path, withHunks(file, docTests).join("\n"));
  const { lines, isTest } = codeOf(documented, "source").join() === codeOf(old, "source").join() ? documented : old;
  return [...lines.filter((_, index) => !isTest[index]), ...next.lines.filter((_, index) => next.isTest[index]), ""];
}

/** The base with the change's files of these roles, and with the tests that it has inside source files. */
export async function withoutSource(git: Git, base: string, files: ChangedFile[], roles: Role[]): Promise<string> {
  const changes: Change[] = [];
  for (const file of files) {
    const lines = file.role === "source" ? oldSourceWithNewTests(file) : null;
    if (lines) changes.push(await rewritten(git, file, lines));
    else if (roles.includes(file.role)) changes.push(file);
  }
  return commitWith(git, base, changes);
}
