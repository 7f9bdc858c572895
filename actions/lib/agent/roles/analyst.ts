import { analysisProblem } from "../../run/analysis.js";
import { analysisSchema, type Analysis } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import { runLoop } from "../loop.js";
import { quote } from "../prompt-text.js";
import { codeSections } from "./files.js";
import {
  clarificationsSection,
  guideSection,
  illustratedParts,
  issueSection,
  joinSections,
  replyTexts,
} from "./sections.js";

export interface AnalysisRequest {
  run: Run;
  /** Comments by trusted people. */
  comments: { author: string; text: string }[];
  /** Why a usable analysis goes back to the analyst, or null to take it. */
  judge: (analysis: Analysis) => Promise<string | null>;
}

const MAX_COMMENTS = 24_000;

export function commentsSection(comments: AnalysisRequest["comments"]): string {
  const passages = comments.flatMap(({ author, text }) => [`${author} wrote:`, { rendered: text }]);
  return quote("Maintainers' comments on it", passages, MAX_COMMENTS);
}

export async function runAnalyst(
  context: AgentContext,
  { run, comments, judge }: AnalysisRequest,
): Promise<AgentOutcome<Analysis>> {
  const said = [run.body, ...comments.map(({ text }) => text), ...replyTexts(run)].map((rendered) => ({ rendered }));
  const logs = run.linked_logs.map(({ log }) => ({ output: log }));
  const { outline, excerpts } = await codeSections(context, run.title, [...said, ...logs]);
  const opening = joinSections([
    guideSection(context.repository.guide),
    ...Object.values(context.briefing),
    outline,
    excerpts,
    issueSection(run),
    commentsSection(comments),
    clarificationsSection(run),
    "Analyse this issue.",
  ]);
  return runLoop(context, {
    opening,
    illustrated: [
      ...illustratedParts(run),
      { place: "the maintainers' discussion", texts: comments.map(({ text }) => text) },
      { place: "the attachments and linked pages", texts: run.linked_pages.map(({ text }) => text) },
    ],
    submission: {
      name: "submit_analysis",
      description: "Submit the analysis. This ends your work.",
      schema: analysisSchema,
      objection: (analysis) => analysisProblem(analysis, run) ?? judge(analysis),
    },
  });
}
