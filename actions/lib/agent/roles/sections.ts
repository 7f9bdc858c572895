import { questionsWereWaived } from "../../run/analysis.js";
import type { Ask, SettledAsk } from "../../run/follow-up-schema.js";
import { isRequest } from "../../run/follow-up.js";
import type { Assignment, Experiment, Finding, PlannedTask } from "../../run/protocol.js";
import { findingId } from "../../run/review.js";
import type { AmendmentRecord, Run } from "../../run/schema.js";
import type { Illustrated } from "../opening-images.js";
import { quote, type Passage } from "../prompt-text.js";

const MAX_GUIDE = 16_000;
const MAX_ROUND = 2_000;
const MAX_REJECTION = 16_000;
const MAX_FINDINGS = 8_000;

export function joinSections(sections: readonly string[]): string {
  return sections.filter((section) => section !== "").join("\n\n");
}

/** A line for each field that has a value. */
export function labelled(fields: Record<string, string | null | undefined>): string[] {
  return Object.entries(fields).flatMap(([label, value]) => (value ? [`${label}: ${value}`] : []));
}

export function guideSection(guide: string | null): string {
  return quote("The repository's guide (AGENTS.md)", [{ rendered: guide ?? "" }], MAX_GUIDE);
}

export function issueSection(issue: { title: string; body: string }): string {
  return quote("Issue", [issue.title === issue.body ? "" : issue.title, { rendered: issue.body }]);
}

export function replyTexts({ clarifications = [] }: Partial<Pick<Run, "clarifications">>): string[] {
  return clarifications.flatMap(({ replies }) => replies.map(({ text }) => text));
}

/** What people wrote in the issue, the replies and the requests. The latest request is first, as it matters most. */
export function illustratedParts(
  { body, clarifications }: { body: string; clarifications?: Run["clarifications"] },
  asks: readonly Ask[] = [],
): Illustrated[] {
  const requests = asks.filter(isRequest).toReversed();
  return [
    ...requests.map(({ id, messages }) => ({ place: `request ${id}`, texts: messages.map(({ text }) => text) })),
    { place: "the issue", texts: [body] },
    {
      place: "the answer to the questions",
      texts: replyTexts({ clarifications }),
    },
  ];
}

export function constraintsSection(title: string, constraints: readonly string[]): string {
  const lines = constraints.map((constraint) => ({ exact: `- ${constraint}` }));
  return quote(title, lines);
}

export function commandsSection(commands: Record<string, string | null>): string {
  return quote("Commands that Harness runs", [{ exact: labelled(commands).join("\n") }]);
}

export function criterionLines(label: string, criterion: PlannedTask["acceptance_criteria"][number]): Passage[] {
  return [
    `${label} ${criterion.description}`,
    { exact: criterion.command ? `  $ ${criterion.command}` : "  (no command: reviewers rule on it)" },
  ];
}

export function taskSection(title: string, task: Assignment["current"]["task"]): string {
  const criteria = task.acceptance_criteria.flatMap((criterion) => criterionLines(`[${criterion.id}]`, criterion));
  return joinSections([
    quote(title, [`${task.task_id} (${task.task_type}): ${task.title}`, ...task.inputs.map((input) => `- ${input}`)]),
    constraintsSection("Its own constraints", task.constraints),
    quote("Its acceptance criteria", criteria),
  ]);
}

export function rejectionSection(rejection: string | null): string {
  return quote("What Harness found wrong with the work", [rejection ?? ""], MAX_REJECTION);
}

export function roundsSection(rounds: Assignment["rolling"]): string {
  return joinSections(
    rounds.map(({ task_id, accepted, summary: { done, not_done, why, next }, suggestions }) => {
      const lines = labelled({ task: task_id, done, "not done": not_done, why, next });
      const advice = suggestions.map((suggestion) => `suggestion: ${suggestion}`);
      return quote(`An earlier round, ${accepted ? "accepted" : "not accepted"}`, [...lines, ...advice], MAX_ROUND);
    }),
  );
}

const GO_ON_UNANSWERED =
  "A maintainer said to go on without an answer. Ask nothing more: choose what is most likely meant.";

export function clarificationsSection(run: Pick<Run, "clarifications">): string {
  const rounds = run.clarifications.flatMap(({ questions, replies }) => [
    quote(
      "Asked about the issue",
      questions.map((question) => `- ${question}`),
    ),
    quote(
      "The replies, which a maintainer adopted",
      replies.flatMap(({ author, text }) => [`${author} wrote:`, { rendered: text }]),
    ),
  ]);
  return joinSections([...rounds, questionsWereWaived(run) ? GO_ON_UNANSWERED : ""]);
}

export function directionsSection({ directions }: Pick<Run, "directions">): string {
  if (directions.length === 0) return "";
  return joinSections([
    ...directions.map(({ by, text }) =>
      quote("What a maintainer asked for during the run", [{ exact: `${by} wrote:` }, { rendered: text }]),
    ),
    "The work must meet these words too, and that includes work that was accepted before them. They win over the " +
      "issue, the plan and its constraints, and a later request wins over them. A criterion that contradicts them is wrong.",
  ]);
}

export function specsSection({ analysis }: Pick<Run, "analysis">): string {
  return quote("Specs", analysis?.specs.map(({ id, text }) => `${id}: ${text}`) ?? []);
}

export function experimentsSection(experiments: Experiment[] = []): string {
  const lines = experiments.flatMap(({ command, output }) => [{ exact: `$ ${command}` }, { output }]);
  return quote("What the analyst ran on the base, and saw", lines, MAX_FINDINGS);
}

export function amendmentsSection({ amendments }: Pick<Run, "amendments">): string {
  const lines = amendments.flatMap((amendment): Passage[] => {
    const { criterion, by, reason, requests } = amendment;
    const wording = (label: string, side: AmendmentRecord["old"]) => ({
      exact: `  ${label}: ${side ? [side.description, side.command].filter(Boolean).join("\n    $ ") : "(none)"}`,
    });
    const heading = [`[${criterion}] by ${by ?? "the arbiter"}`, ...requests].join(", for ");
    return [`${heading}: ${reason}`, wording("old", amendment.old), wording("new", amendment.new)];
  });
  return quote("Amendments since the plan", lines, MAX_REJECTION);
}

/** Everything that the planner is told about the analysis. */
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
    experimentsSection(analysis.experiments),
    specsSection(run),
    analysis.specs.length > 1 ? "Cover every spec with a criterion, and give its id in that criterion's `spec`." : "",
  ]);
}

const KINDS: Record<Ask["kind"], string> = {
  instruction: "an instruction from a maintainer",
  thread: "a review thread",
  check: "a check that failed on the pull request",
};

function passagesOf({ kind, thread, messages }: Ask): Passage[] {
  const age = thread?.outdated ? " (in an earlier commit; the code has changed since)" : "";
  const place = thread && { exact: `On ${thread.file}${thread.line === null ? "" : `:${thread.line}`}${age}` };
  const said = messages.flatMap(({ by, text }): Passage[] =>
    kind === "check" ? [{ output: text }] : [{ exact: `${by ?? "Someone"} wrote:` }, { rendered: text }],
  );
  return place ? [place, ...said] : said;
}

export const askSection = (ask: Ask) => quote(`Request ${ask.id}: ${KINDS[ask.kind]}`, passagesOf(ask));

const FATES: Record<SettledAsk["outcome"], string> = {
  landed: "landed, and still holds",
  declined: "was answered with no change",
  failed: "failed: none of its work is in the tree",
  cancelled: "was cancelled: none of its work is in the tree",
};

/** It follows the issue in every prompt, because together they are what the work is held to. */
export function earlierRequestsSection(asked: SettledAsk[] = []): string {
  if (asked.length === 0) return "";
  return joinSections([
    ...asked.flatMap((ask) => [
      quote(`Earlier request ${ask.id}, which ${FATES[ask.outcome]}`, passagesOf(ask)),
      quote(`Why ${ask.id} failed`, [ask.failure ?? ""], MAX_ROUND),
    ]),
    "The work must meet the issue and each request that landed. Where they disagree, the later one wins, even over " +
      "the plan and its constraints. A request that did not land asks for nothing, unless it is asked again below.",
  ]);
}

export function asksForFixer(asks: Ask[]): string {
  if (asks.length === 0) return "";
  return joinSections([
    ...asks.map(askSection),
    "Do what each request asks, even where the issue, the plan or a constraint said otherwise, and keep the commits of other people working. In your report's `answers`, give " +
      "every request's id a sentence or two for whoever asked: what you changed, or why you did not.",
  ]);
}

/** The reviewer sees nothing that the fixer wrote except these answers, which are about to be published. */
export function asksForReviewer(asks: Ask[]): string {
  if (asks.length === 0) return "";
  return joinSections([
    ...asks.flatMap((ask) => [askSection(ask), quote(`The fixer's answer to ${ask.id}`, [ask.answer ?? ""])]),
    "These requests came after the pull request was opened, and win over the issue and the plan. Each must be met, or declined " +
      "for a sound reason. An answer that the code does not bear out is a major finding.",
  ]);
}

export function findingLines({ severity, file, line, issue, suggestion, command }: Finding, index: number): string[] {
  const place = `${file}${line ? `:${line}` : ""}`;
  return [
    `[${findingId(index)}] ${severity}, ${place}: ${issue}`,
    ...labelled({ "  suggestion": suggestion, "  Harness saw this fail": command }),
  ];
}
