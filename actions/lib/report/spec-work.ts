import { createHash } from "node:crypto";
import type { Run } from "../run/schema.js";
import type { Work, WorkFile } from "../run/work-schema.js";
import { joinedLines } from "../run/work.js";
import { link, table, type Block } from "./document.js";
import { cell, cellCode, code, inline } from "./escape.js";

const FILES_SHOWN = 8;
const PASSAGES_SHOWN = 4;

function commitLink({ repo_url }: Run, commit: string): string {
  return repo_url ? link(commit.slice(0, 7), `${repo_url}/commit/${commit}`) : code(commit.slice(0, 7));
}

/**
 * Each passage leads to its lines in the commit's diff. A file with none, such as a deleted one, leads to its whole
 * diff. GitHub names that by the SHA-256 of the path, and a line of the new side by R and its number.
 */
function fileText({ repo_url }: Run, { path, commit, lines }: WorkFile): string {
  const diff = `${repo_url}/commit/${commit}#diff-${createHash("sha256").update(path).digest("hex")}`;
  const linked = (text: string, anchor: string) => (repo_url && commit ? link(text, diff + anchor) : text);
  if (lines.length === 0) return linked(cellCode(path), "");
  const passages = lines
    .slice(0, PASSAGES_SHOWN)
    .map(([first, last]) =>
      first === last ? linked(`L${first}`, `R${first}`) : linked(`L${first}–${last}`, `R${first}-R${last}`),
    );
  return `${cellCode(path)} ${passages.join(", ")}${lines.length > PASSAGES_SHOWN ? ", …" : ""}`;
}

/** Each file once for each commit, since a line's number holds only there. */
function filesOf(work: Work[]): WorkFile[] {
  const files = new Map<string, WorkFile>();
  for (const file of work.flatMap((piece) => piece.files)) {
    const key = `${file.commit} ${file.path}`;
    files.set(key, { ...file, lines: joinedLines([...(files.get(key)?.lines ?? []), ...file.lines]) });
  }
  return [...files.values()];
}

const commitsOf = (work: Work[]) => [...new Set(filesOf(work).flatMap(({ commit }) => commit ?? []))];

function workCells(run: Run, work: Work[]): string[] {
  const files = filesOf(work);
  const more = files.length > FILES_SHOWN ? [`and ${files.length - FILES_SHOWN} more`] : [];
  return [
    [...new Set(work.map(({ name }) => cell(name)))],
    [...files.slice(0, FILES_SHOWN).map((file) => fileText(run, file)), ...more],
    commitsOf(work).map((commit) => commitLink(run, commit)),
  ].map((items) => items.join("<br>") || "–");
}

/** A run with a task from before work was recorded has only its specs and its last commit to show. */
function withoutRecords(run: Run): Block[] {
  const commit = run.report_url === null && run.review_passed ? run.published_commits.at(-1) : undefined;
  return [
    { head: "", rows: run.analysis?.specs.map(({ id, text }) => `- **${cell(id)}** ${inline(text)}`) ?? [] },
    commit ? `The work is in commit ${commitLink(run, commit)}.` : null,
  ];
}

/** Each spec with the tasks and fixes that met it, and the lines that they wrote. Then the rest of the work. */
export function specWork(run: Run): Block[] {
  const accepted = run.tasks.filter(({ status }) => status === "completed");
  if (run.work.filter(({ is_fix }) => !is_fix).length < accepted.length) return withoutRecords(run);
  const all = run.work.filter(({ is_fix, files }) => !is_fix || files.length > 0);
  const specs = (run.analysis?.specs ?? []).map(({ id, text }) => ({
    label: `**${cell(id)}** ${cell(text)}`,
    work: all.filter((piece) => piece.specs.includes(id)),
  }));
  const others = all
    .filter((piece) => piece.files.length > 0 && !specs.some(({ work }) => work.includes(piece)))
    .map((piece) => ({ label: specs.length > 0 ? "_Not tied to a spec_" : "–", work: [piece] }));
  const [first, second] = commitsOf(all);
  const head = ["Spec", "Work", "Lines", ...(second ? ["Commits"] : [])];
  const rows = [...specs, ...others].map(({ label, work }) => [label, ...workCells(run, work)].slice(0, head.length));
  return [
    { ...table(head, rows), weight: 3 },
    first && !second ? `The work is in commit ${commitLink(run, first)}.` : null,
  ];
}
