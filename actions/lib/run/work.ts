// Which specs each piece of work served, and which files it changed. Harness reads the files from git.
import { specsCoveredBy } from "./analysis.js";
import type { Criterion, Fix, Run, Task } from "./schema.js";
import { criteriaOf, familyOf } from "./tasks.js";
import type { Work } from "./work-schema.js";

const MOST_FILES = 100;

const FIX_NAMES: Record<Fix["cause"], string> = {
  review: "a fix after review",
  checks: "a fix for the checks",
  proof: "a fix for proof",
  base: "a merge of the base",
  request: "a follow-up",
};

function specsOf({ analysis }: Run, criteria: Criterion[]): string[] {
  return criteria.flatMap((criterion) => specsCoveredBy(criterion, analysis?.specs ?? []));
}

function add(run: Run, work: Pick<Work, "name" | "is_fix">, specs: string[], changes: { path: string }[]): void {
  const files = changes.slice(0, MOST_FILES).map(({ path }) => ({ path, commit: null }));
  run.work.push({ ...work, follow_up: run.follow.current?.cycle ?? null, specs: [...new Set(specs)], files });
}

export function recordTaskWork(run: Run, task: Task, changes: { path: string }[]): void {
  const own = specsOf(run, task.acceptance_criteria);
  // Only the last part of a task that was split inherits its criteria, but every part serves them.
  const inherited = familyOf(run, task).flatMap(({ acceptance_criteria }) => specsOf(run, acceptance_criteria));
  add(run, { name: task.task_id, is_fix: false }, own.length > 0 ? own : inherited, changes);
}

/** A fix serves the specs whose checks were failing, and those that the requests it answers have changed. */
export function recordFixWork(run: Run, { cause }: Fix, changes: { path: string }[]): void {
  const asks = cause === "request" ? (run.follow.current?.asks.map(({ id }) => id) ?? []) : [];
  const amended = run.amendments
    .filter(({ requests }) => requests.some((id) => asks.includes(id)))
    .map(({ criterion }) => criterion);
  const served = criteriaOf(run).filter(({ id, after }) => after?.passed === false || amended.includes(id));
  const restated = amended.filter((id) => run.analysis?.specs.some((spec) => spec.id === id));
  const name = FIX_NAMES[cause] + (asks.length > 0 ? ` (${asks.join(", ")})` : "");
  add(run, { name, is_fix: true }, [...specsOf(run, served), ...restated], changes);
}

/**
 * Points the work that is being published at the commits that hold it, given by path. A file that is in none of them
 * was changed back, or left out.
 */
export function recordPublishedWork(run: Run, commitOf: ReadonlyMap<string, string>): void {
  for (const work of run.work.filter(({ follow_up }) => follow_up === (run.follow.current?.cycle ?? null))) {
    work.files = work.files.flatMap((file) => {
      const commit = commitOf.get(file.path);
      return commit ? [{ ...file, commit }] : [];
    });
  }
}

/** The work behind a spec. A fix that served no spec in particular counts where it changed that spec's files. */
export function workBehind({ work, analysis }: Run, spec: string): Work[] {
  const serves = ({ specs }: Work) => specs.includes(spec);
  const paths = new Set(work.filter(serves).flatMap(({ files }) => files.map(({ path }) => path)));
  return work.flatMap((piece) => {
    if (serves(piece) || analysis?.specs.length === 1) return [piece];
    const files = piece.is_fix && piece.specs.length === 0 ? piece.files.filter(({ path }) => paths.has(path)) : [];
    return files.length > 0 ? [{ ...piece, files }] : [];
  });
}
