import { createHash } from "node:crypto";
import type { Run } from "../run/schema.js";
import type { Work } from "../run/work-schema.js";
import { workBehind } from "../run/work.js";
import { link, table, type Block } from "./document.js";
import { cell, cellCode, code, inline } from "./escape.js";

const FILES_SHOWN = 8;

/** Outside code, GitHub makes a link of a commit's id by itself, as when a local run's report is pushed later. */
function commitLink({ repo_url }: Run, commit: string): string {
  return repo_url ? link(commit.slice(0, 7), `${repo_url}/commit/${commit}`) : commit.slice(0, 7);
}

/** It leads to the file's diff, which a deleted file has too. GitHub names that by the SHA-256 of the path. */
function fileLink({ repo_url }: Run, { path, commit }: Work["files"][number]): string {
  if (!repo_url || !commit) return cellCode(path);
  return link(cellCode(path), `${repo_url}/commit/${commit}#diff-${createHash("sha256").update(path).digest("hex")}`);
}

function workCells(run: Run, work: Work[]): string[] {
  const files = work.flatMap((piece) => piece.files);
  // A file links to its first change. Those of follow-ups are in their commits.
  const distinct = files.filter((file, index) => files.findIndex(({ path }) => path === file.path) === index);
  const more = distinct.length > FILES_SHOWN ? [`and ${distinct.length - FILES_SHOWN} more`] : [];
  return [
    [...new Set(work.map(({ name }) => cell(name)))],
    [...distinct.slice(0, FILES_SHOWN).map((file) => fileLink(run, file)), ...more],
    [...new Set(files.flatMap(({ commit }) => commit ?? []))].map((commit) => commitLink(run, commit)),
  ].map((items) => items.join("<br>") || "–");
}

/** A run with a task from before work was recorded has only its specs and its last commit to show. */
function withoutRecords(run: Run): Block[] {
  const commit = run.report_url === null && run.review_passed ? run.published_commits.at(-1) : undefined;
  return [
    { head: "", rows: run.analysis?.specs.map(({ id, text }) => `- **${cell(id)}** ${inline(text)}`) ?? [] },
    commit ? `The work is in commit ${code(commit.slice(0, 7))}.` : null,
  ];
}

/** Each spec with the tasks and fixes that met it, their files and their commits. Then the work that served no spec. */
export function specWork(unfiltered: Run): Block[] {
  const accepted = unfiltered.tasks.filter(({ status }) => status === "completed");
  if (unfiltered.work.filter(({ is_fix }) => !is_fix).length < accepted.length) return withoutRecords(unfiltered);
  const run = { ...unfiltered, work: unfiltered.work.filter(({ is_fix, files }) => !is_fix || files.length > 0) };
  const specs = (run.analysis?.specs ?? []).map(({ id, text }) => ({
    label: `**${cell(id)}** ${cell(text)}`,
    work: workBehind(run, id),
  }));
  const shown = new Set(specs.flatMap(({ work }) => work.flatMap(({ files }) => files)));
  const others = run.work
    .map((piece) => ({ ...piece, files: piece.files.filter((file) => !shown.has(file)) }))
    .filter(({ files }) => files.length > 0)
    .map((piece) => ({ label: "–", work: [piece] }));
  const rows = [...specs, ...others].map(({ label, work }) => [label, ...workCells(run, work)]);
  return [{ ...table(["Spec", "Work", "Files", "Commits"], rows), weight: 3 }];
}
