import type { Ask } from "../../run/follow-up-schema.js";
import { isRequest } from "../../run/follow-up.js";
import { amendmentSchema, type Amendment } from "../../run/protocol.js";
import type { Criterion, Dispute, Run } from "../../run/schema.js";
import { statementsOf } from "../../run/statements.js";
import { criteriaOf } from "../../run/tasks.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import { runLoop } from "../loop.js";
import { quote } from "../prompt-text.js";
import { diffSection } from "./diff.js";
import { evidenceLines } from "./reviewer.js";
import {
  amendmentsSection,
  askSection,
  clarificationsSection,
  earlierRequestsSection,
  guideSection,
  illustratedParts,
  issueSection,
  joinSections,
  labelled,
  specsSection,
} from "./sections.js";

/** What the arbiter is asked: whether some commands are wrong, whether some tests may go, or what new requests change. */
export type Question =
  | { disputes: Dispute[] }
  | { tests: { names: string[]; reason: string }[] }
  | { requests: Ask[]; rewritten: Criterion[] };

interface ArbiterRequest {
  run: Run;
  question: Question;
  diff: string;
  /** Why the ruling goes back to the arbiter, or null to take it. */
  judge: (ruling: Amendment) => Promise<string | null>;
}

const MAX_OUTPUT = 4_000;

const REVISE =
  "Before anyone works on the new requests, replace or retire each spec, criterion, constraint and decision that one " +
  "of them contradicts, by its id. Give a description of what must now be true, even if the command can stay. Add " +
  "a criterion, with a command, for new behaviour. Leave the rest alone. A question or a matter of style changes nothing.";

const RETIRE =
  "They run on the base, and with this work they are skipped or gone. Retire a test, by its name or its file's, only if " +
  "what it checked is still checked under another name, or the request takes that behaviour away. Otherwise keep it.";

const RESTATE =
  "The work on the new requests rewrote the tests behind these criteria: as they were, the tests fail. If a request " +
  "changed what one of them means, replace its description with what its command now checks. Otherwise keep it.";

function disputeSection(run: Run, { criterion, by, reason, proposal, disputed }: Dispute): string {
  const { before, after } = criteriaOf(run).find(({ id }) => id === criterion) ?? {};
  const heading = by === "harness" ? `Harness asks about ${criterion}` : `The ${by} disputes ${criterion}`;
  return joinSections([
    quote(heading, [reason, { exact: labelled({ "as it stands": disputed, proposed: proposal }).join("\n") }]),
    quote("What it prints on the work", [{ output: after?.output ?? "" }], MAX_OUTPUT),
    quote("What it prints on the base", [{ output: before?.output ?? "" }], MAX_OUTPUT),
  ]);
}

function questionSections(run: Run, question: Question): string[] {
  if ("disputes" in question)
    return [...question.disputes.map((dispute) => disputeSection(run, dispute)), "Rule on these criteria only."];
  if ("tests" in question) {
    const sections = question.tests.map(({ names, reason }) =>
      quote("The executor says that these tests may go", [reason, ...names.map((exact) => ({ exact }))], MAX_OUTPUT),
    );
    return [...sections, RETIRE];
  }
  const statements = statementsOf(run).map(({ id, text }) => `[${id}] ${text}`);
  if (question.rewritten.length === 0) return [quote("The plan's constraints and decisions", statements), REVISE];
  return [quote("Criteria whose tests were rewritten", [question.rewritten.map(({ id }) => id).join(", ")]), RESTATE];
}

/** The arbiter sees the dispute, and nothing else that the executor said. */
export async function runArbiter(context: AgentContext, request: ArbiterRequest): Promise<AgentOutcome<Amendment>> {
  const { run, question, diff, judge } = request;
  const facts = joinSections([
    guideSection(context.repository.guide),
    ...Object.values(context.briefing),
    issueSection(run),
    clarificationsSection(run),
    earlierRequestsSection(run.follow.asked),
    ...(run.follow.current?.asks.filter(isRequest).map(askSection) ?? []),
    specsSection(run),
    quote("Criteria, and what Harness measured", criteriaOf(run).flatMap(evidenceLines)),
    amendmentsSection(run),
  ]);
  const asked = joinSections(questionSections(run, question));
  const changes = await diffSection(context, { text: diff, range: `${run.base_commit} HEAD` }, facts + asked);
  return runLoop(context, {
    opening: joinSections([facts, changes, asked]),
    illustrated: illustratedParts(run, [...(run.follow.asked ?? []), ...(run.follow.current?.asks ?? [])]),
    submission: { name: "submit_amendment", description: "Rule, and end.", schema: amendmentSchema, objection: judge },
  });
}
