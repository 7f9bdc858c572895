import { termsOf } from "./terms.js";

const SAME_FINDING = 0.4;
const SAME_PROPOSAL = 0.6;

function likeness(one: Set<string>, other: Set<string>): number {
  let shared = 0;
  for (const term of one) if (other.has(term)) shared++;
  return shared === 0 ? 0 : shared / (one.size + other.size - shared);
}

/** Whether one text is the other, at most lightly reworded. */
export function saysTheSame(one: string, other: string): boolean {
  return one === other || likeness(termsOf(one), termsOf(other)) >= SAME_PROPOSAL;
}

export interface RepeatedFinding {
  issue: string;
  files: string[];
  runs: string[];
}

/** What reviewers found in more than one run, in whatever words, the most frequent first. */
export function repeatedFindings(findings: { run: string; file: string; issue: string }[]): RepeatedFinding[] {
  const groups: { terms: Set<string>; issue: string; files: Set<string>; runs: Set<string> }[] = [];
  for (const { run, file, issue } of findings) {
    const terms = termsOf(issue);
    let group = groups.find((other) => likeness(terms, other.terms) >= SAME_FINDING);
    if (!group) groups.push((group = { terms, issue, files: new Set(), runs: new Set() }));
    group.runs.add(run);
    if (file !== "") group.files.add(file);
  }
  return groups
    .filter(({ runs }) => runs.size > 1)
    .map(({ issue, files, runs }) => ({ issue, files: [...files], runs: [...runs] }))
    .sort((a, b) => b.runs.length - a.runs.length);
}
