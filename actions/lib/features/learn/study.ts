import { similarity, termsOf } from "../memory/relevance.js";
import type { StudiedRun } from "./survey.js";

const MOST_FINDINGS = 2_000;
const MOST_EARLIER_RUNS = 20;
const SAME_FINDING = 0.4;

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

/**
 * Chooses what the learner is shown: the new runs, and for comparison earlier ones. Half of those places go first to
 * runs that maintainers commented on, and the rest to runs with the same findings, and then to recent runs.
 */
export function chooseStudy(all: StudiedRun[]): Study {
  const fresh = all.filter(({ isNew }) => isNew);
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
  const discussed = others.filter(({ run, mark }) => mark.said !== "" || run.follow.asked?.length);
  const earlier = new Set([
    ...discussed.slice(0, MOST_EARLIER_RUNS / 2),
    ...others.filter(({ run }) => alike.has(run.issue_id)),
    ...others,
  ]);
  const runs = [...fresh, ...[...earlier].slice(0, MOST_EARLIER_RUNS)];
  const shown = new Set(runs.map(({ run }) => run.issue_id));
  return {
    runs,
    repeated: repeated
      .map((finding) => ({ ...finding, runs: finding.runs.filter((id) => shown.has(id)) }))
      .filter((finding) => finding.runs.length > 1),
  };
}
