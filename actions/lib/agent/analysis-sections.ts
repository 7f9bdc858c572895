import { isWaved } from "../run/analysis.js";
import type { Run } from "../run/schema.js";
import { quote } from "./foreign-text.js";
import { joinSections } from "./sections.js";

const MAX_REPLIES = 24_000;
const MAX_FINDINGS = 8_000;

const WAVED = "A maintainer said to go on without an answer. Ask nothing more: choose what is most likely meant.";

export function clarificationsSection(run: Pick<Run, "clarifications">): string {
  const rounds = run.clarifications.flatMap(({ questions, replies }) => [
    quote(
      "Asked about the issue",
      questions.map((question) => `- ${question}`),
    ),
    quote(
      "The replies, which a maintainer adopted",
      replies.flatMap(({ author, text }) => [`${author} wrote:`, { rendered: text }]),
      MAX_REPLIES,
    ),
  ]);
  return joinSections([...rounds, isWaved(run) ? WAVED : ""]);
}

export function specsSection({ analysis }: Pick<Run, "analysis">): string {
  return quote("Specs", analysis?.specs.map(({ id, text }) => `${id}: ${text}`) ?? []);
}

/** All that the planner is told of the analysis. */
export function analysisSection(run: Pick<Run, "analysis" | "clarifications">): string {
  const { analysis } = run;
  if (analysis === null) return "";
  const found = [
    ...analysis.findings.map((finding) => `- ${finding}`),
    ...analysis.decisions.map(({ text }) => `- Decided: ${text}`),
    ...analysis.risks.map(({ level, reason }) => (level !== "low" && reason ? `- Risk: ${reason}` : "")),
  ];
  return joinSections([
    clarificationsSection(run),
    quote("What the analyst found", found, MAX_FINDINGS),
    specsSection(run),
    analysis.specs.length > 1 ? "Cover every spec with a criterion, and give its id in that criterion's `spec`." : "",
  ]);
}
