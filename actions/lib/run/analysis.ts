import {
  DIMENSIONS,
  ISSUE_SUBTYPES,
  ISSUE_TYPES,
  RISK_LEVELS,
  type Analysis,
  type Experiment,
  type Plan,
} from "./protocol.js";
import type { Run, StoredAnalysis } from "./schema.js";

type Dimension = (typeof DIMENSIONS)[number];
type Level = (typeof RISK_LEVELS)[number];
type Spec = Analysis["specs"][number];
type AnalysedRun = Pick<Run, "title" | "clarifications">;

const MAX_SPECS = 100;
const MAX_QUESTIONS = 10;
const MAX_SUB_ISSUES = 10;
const MAX_CHARACTERS = 50_000;

export const DIMENSION_WORDS: Record<Dimension, string> = {
  goal_clarity: "goal clarity",
  acceptance_coverage: "acceptance coverage",
  boundaries: "boundaries",
  dependencies: "dependencies",
  feasibility: "feasibility",
};

/** What the `[TAG]`s of a title say, as in `[DEV][FIX]` or `[DEV/FIX]`. */
export function tagsIn(title: string): Partial<Pick<Analysis, "type" | "subtype">> {
  const tags = [...title.matchAll(/(?<![\p{L}\p{N}_`])[[【]([^[\]【】]*)[\]】]/gu)].flatMap(([, inside = ""]) =>
    inside.split(/[/:,|]/).map((tag) => tag.trim().toUpperCase().replace(/[_ ]/, "-")),
  );
  const first = <T extends string>(known: readonly T[]) =>
    tags.flatMap((tag) => known.filter((name) => name === tag))[0];
  return { type: first(ISSUE_TYPES), subtype: first(ISSUE_SUBTYPES) };
}

/** A tag in the title overrides the analyst's choice, and also applies when there is no analysis. */
export function typeOf(run: Pick<Run, "title" | "analysis">): Analysis["type"] {
  return tagsIn(run.title).type ?? run.analysis?.type ?? "DEV";
}

/** The worse of what the score implies and what the analyst said. */
export function riskOf({ scores, risks }: Analysis, dimension: Dimension): Level {
  const implied = scores[dimension] < 3 ? "high" : scores[dimension] < 4 ? "medium" : "low";
  const levels = [implied, ...risks.filter((risk) => risk.dimension === dimension).map(({ level }) => level)];
  return RISK_LEVELS.findLast((level) => levels.includes(level)) ?? implied;
}

function highRisks(analysis: Analysis): string[] {
  const high = DIMENSIONS.filter((dimension) => riskOf(analysis, dimension) === "high").map((dimension) => {
    const reason = analysis.risks.find((risk) => risk.dimension === dimension)?.reason;
    return DIMENSION_WORDS[dimension] + (reason ? ` (${reason})` : "");
  });
  return analysis.scope.interface_risk === "high" ? [...high, "a public interface"] : high;
}

/** A trusted person has seen the questions, and said to go on without an answer. */
export function questionsWereWaived({ clarifications }: Pick<Run, "clarifications">): boolean {
  return clarifications.at(-1)?.replies.length === 0;
}

/**
 * Whether the run may go on without asking. A high risk stops it only once: after a person has answered, only a further
 * question stops it again.
 */
function isGo(analysis: Analysis, run: AnalysedRun): boolean {
  if (analysis.scope.refusal !== "" || questionsWereWaived(run)) return true;
  return analysis.questions.length === 0 && (run.clarifications.length > 0 || highRisks(analysis).length === 0);
}

/** A refusal asks no question and is therefore stored with `go: true`. Showing it as "go" would mislead. */
export function goText({ go, scope }: StoredAnalysis): string {
  if (scope.refusal !== "") return "refused";
  return go ? "go" : "no-go";
}

function splitTitles({ split, sub_issues }: Analysis["scope"]): string[] {
  return sub_issues?.length ? sub_issues.map(({ title }) => title) : split.filter((title) => title.trim() !== "");
}

/** Why an analysis cannot be used, in words for the analyst. */
export function analysisProblem(analysis: Analysis, run: AnalysedRun): string | null {
  const { specs, questions, scope } = analysis;
  if (
    specs.length > MAX_SPECS ||
    questions.length > MAX_QUESTIONS ||
    JSON.stringify(analysis).length > MAX_CHARACTERS
  ) {
    return `An analysis may hold ${MAX_SPECS} specs, ${MAX_QUESTIONS} questions and ${MAX_CHARACTERS} characters. Make it shorter.`;
  }
  if (splitTitles(scope).length > MAX_SUB_ISSUES) return `Propose at most ${MAX_SUB_ISSUES} sub-issues.`;
  if (isGo(analysis, run)) return specs.length > 0 || scope.refusal !== "" ? null : "Give at least one spec.";
  if (questions.length > 0) return null;
  return `The risk is high for: ${highRisks(analysis).join("; ")}. Ask the questions that would settle it, or lower the risk.`;
}

/** What Harness keeps of an analysis: the title's tags win, the specs are numbered in order, and code says go or no-go. */
export function finalAnalysis(
  analysis: Analysis,
  run: AnalysedRun,
  now: Date,
  experiments: Experiment[] = [],
): StoredAnalysis {
  const { type = analysis.type, subtype = analysis.subtype } = tagsIn(run.title);
  const specs = analysis.specs.map(({ text }, index) => ({ id: `SPEC-${index + 1}`, text }));
  const scope = { ...analysis.scope, split: splitTitles(analysis.scope) };
  return { ...analysis, type, subtype, specs, scope, experiments, go: isGo(analysis, run), at: now.toISOString() };
}

/** The specs that a criterion covers. Where there is only one, a criterion need not name it. */
export function specsCoveredBy({ spec }: { spec?: string | null }, specs: Spec[]): string[] {
  const named = [...(spec ?? "").matchAll(/\bSPEC[-_ ]?0*(\d+)/gi)].map(([, number]) => `SPEC-${number}`);
  return named.length === 0 && specs.length === 1 ? specs.map(({ id }) => id) : [...new Set(named)];
}

/** Where a plan fails to cover the specs, in words for the planner. */
export function coverageProblems({ tasks }: Plan, specs: Spec[]): string[] {
  if (specs.length === 0) return [];
  const covered = new Set(
    tasks.flatMap((task) => task.acceptance_criteria).flatMap((criterion) => specsCoveredBy(criterion, specs)),
  );
  return [
    ...specs
      .filter(({ id }) => !covered.has(id))
      .map(({ id }) => `No criterion covers ${id}. Set \`spec\` to "${id}" on one that shows it, or add one.`),
    ...[...covered].filter((id) => !specs.some((spec) => spec.id === id)).map((id) => `There is no ${id}.`),
  ];
}
