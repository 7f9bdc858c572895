// Which specs each piece of work served, and which files and lines it changed. Harness reads those from git.
import { specsCoveredBy } from "./analysis.js";
import type { Criterion, Fix, Run, Task } from "./schema.js";
import { criteriaOf, familyOf } from "./tasks.js";
import type { Work, WorkFile } from "./work-schema.js";

const MOST_FILES = 100;
const MOST_PASSAGES = 10;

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

/** The work is the run's head commit. */
function add(run: Run, work: Pick<Work, "name" | "is_fix">, specs: string[], changes: { path: string }[]): void {
  const files = changes.slice(0, MOST_FILES).map(({ path }) => ({ path, commit: null, lines: [] }));
  const follow_up = run.follow.current?.cycle ?? null;
  run.work.push({ ...work, follow_up, work_commit: run.head_commit, specs: [...new Set(specs)], files });
}

export function recordTaskWork(run: Run, task: Task, changes: { path: string }[]): void {
  const own = specsOf(run, task.acceptance_criteria);
  // Only the last part of a task that was split inherits its criteria, but every part serves them.
  const inherited = familyOf(run, task).flatMap(({ acceptance_criteria }) => specsOf(run, acceptance_criteria));
  add(run, { name: task.task_id, is_fix: false }, own.length > 0 ? own : inherited, changes);
}

/** The specs that the requests changed. None if a request changed no spec, since any line may then be for that one. */
function specsAskedFor(run: Run, asks: string[]): string[] {
  const byAsk = asks.map((ask) => {
    const amended = run.amendments.filter(({ requests }) => requests.includes(ask)).map(({ criterion }) => criterion);
    const restated = amended.filter((id) => run.analysis?.specs.some((spec) => spec.id === id));
    const criteria = criteriaOf(run).filter(({ id }) => amended.includes(id));
    return [...specsOf(run, criteria), ...restated];
  });
  return byAsk.every((specs) => specs.length > 0) ? byAsk.flat() : [];
}

/** The one spec that everything that fails is about, or none. */
function onlyFailingSpec(run: Run): string[] {
  const failing = criteriaOf(run).filter(({ after }) => after?.passed === false);
  const byCheck = failing.map((criterion) => specsOf(run, [criterion]));
  const isOne = new Set(byCheck.flat()).size === 1 && byCheck.every((specs) => specs.length > 0);
  return isOne && run.ci?.passed !== false ? byCheck.flat() : [];
}

/** A fix serves a spec only when it was asked for nothing else. A review's findings name no spec. */
export function recordFixWork(run: Run, { cause }: Fix, changes: { path: string }[]): void {
  const asks = cause === "request" ? (run.follow.current?.asks.map(({ id }) => id) ?? []) : [];
  const name = FIX_NAMES[cause] + (asks.length > 0 ? ` (${asks.join(", ")})` : "");
  add(run, { name, is_fix: true }, cause === "checks" ? onlyFailingSpec(run) : specsAskedFor(run, asks), changes);
}

export function workToPublish({ work, follow }: Run): Work[] {
  return work.filter(({ follow_up }) => follow_up === (follow.current?.cycle ?? null));
}

/** In order, with those that touch made one. */
export function joinedLines(lines: WorkFile["lines"]): WorkFile["lines"] {
  const joined: WorkFile["lines"] = [];
  for (const [first, last] of lines.toSorted(([a], [b]) => a - b)) {
    const previous = joined.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else joined.push([first, last]);
  }
  return joined;
}

export interface PublishedFile {
  commit: string;
  /** Each passage of the file, with the commit of the work branch that wrote it. */
  passages: { commit: string; first: number; last: number }[];
}

/**
 * Points the work that is being published at its commits and lines, given by path. A file that is not among them was
 * changed back, or left out.
 */
export function recordPublishedWork(run: Run, published: ReadonlyMap<string, PublishedFile>): void {
  for (const work of workToPublish(run)) {
    work.files = work.files.flatMap((file) => {
      const found = published.get(file.path);
      if (!found) return [];
      const own = found.passages.filter(({ commit }) => commit === work.work_commit);
      const lines = joinedLines(own.map(({ first, last }) => [first, last])).slice(0, MOST_PASSAGES);
      return [{ ...file, commit: found.commit, lines }];
    });
  }
}
