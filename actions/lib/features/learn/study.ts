import pLimit from "p-limit";
import { Failure } from "../../base/failure.js";
import { runSchema, type Run } from "../../run/schema.js";
import { hasEnded } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import { parseDocument } from "../../state/documents.js";
import { readFolder } from "../../state/objects.js";
import type { StateView } from "../../state/view.js";
import { similarity, termsOf } from "../memory/relevance.js";
import type { Bookmark } from "./bookmark.js";

const MOST_RUNS = 500;
/** A fifth of the hourly rate limit of a job's token. */
const MOST_REQUESTS = 200;
const MOST_FINDINGS = 2_000;
const MOST_EARLIER_RUNS = 20;
const SAME_FINDING = 0.4;

/** What people did with a run's work. Null when that is not known. */
export type Fate = "open" | "merged" | "closed" | null;

export interface StudiedRun {
  run: Run;
  fate: Fate;
  /** The run has finished, or been merged or closed, since the learner last read it. */
  isNew: boolean;
}

const endOf = (run: Run) => run.finished_at ?? run.started_at;
const isFinal = (fate: Fate | undefined) => fate === "merged" || fate === "closed";

/** Each issue's latest finished run, the newest first. */
export async function finishedRuns(
  { repo: { git }, log }: Pick<Host, "repo" | "log">,
  view: StateView,
): Promise<Run[]> {
  const runs = new Map((await view.allRuns()).filter((run) => hasEnded(run.status)).map((run) => [run.issue_id, run]));
  for (const month of (await view.list("archive")).reverse()) {
    if (runs.size >= MOST_RUNS) break;
    for (const [path, bytes] of await readFolder(git, view.commit!, `archive/${month}`)) {
      try {
        const run = parseDocument(path, bytes, runSchema);
        if (!runs.has(run.issue_id)) runs.set(run.issue_id, run);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        log.warn(error.message);
      }
    }
  }
  return [...runs.values()].sort((a, b) => endOf(b).localeCompare(endOf(a))).slice(0, MOST_RUNS);
}

/** Adds each run's fate. `fateOf` is called only for published work that is not yet known to be merged or closed. */
export function withFates(runs: Run[], read: Bookmark["read"], fateOf: (run: Run) => Promise<Fate>) {
  const limit = pLimit(4);
  let asked = 0;
  return Promise.all(
    runs.map(async (run): Promise<StudiedRun> => {
      const mark = read[run.issue_id]?.ended === endOf(run) ? read[run.issue_id] : undefined;
      const isPublished = run.pr_url !== null || run.published_commits.length > 0;
      const asks = isPublished && !isFinal(mark?.fate) && asked++ < MOST_REQUESTS;
      const fate = (asks ? await limit(() => fateOf(run)) : null) ?? mark?.fate ?? null;
      return { run, fate, isNew: mark === undefined || (isFinal(fate) && fate !== mark.fate) };
    }),
  );
}

interface RepeatedFinding {
  issue: string;
  files: string[];
  runs: string[];
}

/** Groups similarly worded findings, and returns those that occur in more than one run, the most frequent first. */
export function repeatedFindings(findings: { run: string; file: string; issue: string }[]): RepeatedFinding[] {
  const groups: { terms: Set<string>; issue: string; files: Set<string>; runs: Set<string> }[] = [];
  for (const { run, file, issue } of findings) {
    const terms = termsOf(issue);
    let group = groups.find((other) => similarity(terms, other.terms) >= SAME_FINDING);
    if (!group) groups.push((group = { terms, issue, files: new Set(), runs: new Set() }));
    group.runs.add(run);
    if (file !== "") group.files.add(file);
  }
  return groups
    .filter(({ runs }) => runs.size > 1)
    .map(({ issue, files, runs }) => ({ issue, files: [...files], runs: [...runs] }))
    .sort((a, b) => b.runs.length - a.runs.length);
}

export interface Study {
  runs: StudiedRun[];
  repeated: RepeatedFinding[];
}

/** Chooses what the learner is shown: the new runs, then earlier runs with the same findings, then recent runs. */
export function chooseStudy(all: StudiedRun[], maxNew: number): Study {
  const fresh = all.filter(({ isNew }) => isNew).slice(0, maxNew);
  const freshIds = new Set(fresh.map(({ run }) => run.issue_id));
  const others = all.filter(({ run }) => !freshIds.has(run.issue_id));
  const findings = [...fresh, ...others].flatMap(({ run }) =>
    run.review_history.flatMap(({ feedback }) =>
      feedback.map(({ file, issue }) => ({ run: run.issue_id, file, issue })),
    ),
  );
  const repeated = repeatedFindings(findings.slice(0, MOST_FINDINGS)).filter(({ runs }) =>
    runs.some((id) => freshIds.has(id)),
  );
  const alike = new Set(repeated.flatMap(({ runs }) => runs));
  const earlier = [...new Set([...others.filter(({ run }) => alike.has(run.issue_id)), ...others])];
  const runs = [...fresh, ...earlier.slice(0, MOST_EARLIER_RUNS).map((studied) => ({ ...studied, isNew: false }))];
  const shown = new Set(runs.map(({ run }) => run.issue_id));
  return {
    runs,
    repeated: repeated
      .map((finding) => ({ ...finding, runs: finding.runs.filter((id) => shown.has(id)) }))
      .filter((finding) => finding.runs.length > 1),
  };
}

/** The bookmark's `read` entries after `study` has been read. Entries for runs that are now too old are dropped. */
export function marksAfter(read: Bookmark["read"], all: Run[], study: Study): Bookmark["read"] {
  const kept = all.flatMap(({ issue_id: id }) => (read[id] ? [[id, read[id]] as const] : []));
  const added = study.runs
    .filter(({ isNew }) => isNew)
    .map(({ run, fate }) => [run.issue_id, { ended: endOf(run), fate }] as const);
  return Object.fromEntries([...kept, ...added]);
}
