import { hasKnownFailures } from "../../report/ci.js";
import { concernsAbout, proofLines, warningsAbout, type Warning } from "../../report/warnings.js";
import { accountOf, laterDescriptions } from "../../run/accounts.js";
import { typeOf } from "../../run/analysis.js";
import { reviewSchema, type Review } from "../../run/protocol.js";
import { findingId, isBlocking } from "../../run/review.js";
import type { CheckResult, Criterion, Lens, ReviewEntry, Run } from "../../run/schema.js";
import { constraintsOf } from "../../run/statements.js";
import { criteriaOf, liveTasks } from "../../run/tasks.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import { runLoop } from "../loop.js";
import { quote, type Passage } from "../prompt-text.js";
import { diffSection, type Diff } from "./diff.js";
import {
  amendmentsSection,
  asksForReviewer,
  clarificationsSection,
  constraintsSection,
  criterionLines,
  earlierRequestsSection,
  findingLines,
  guideSection,
  illustratedParts,
  issueSection,
  joinSections,
  labelled,
  specsSection,
} from "./sections.js";

interface ReviewRequest {
  run: Run;
  diff: Omit<Diff, "range">;
  lenses: Lens[];
  /** Why the review goes back to the reviewer, or null to take it. */
  judge: (review: Review) => Promise<string | null>;
}

const MAX_DETAIL = 4_000;

const LENS_QUESTIONS: Record<Lens, string> = {
  intent: "Intent: does the change do all that the issue asks, within its constraints, and nothing else?",
  correctness: "Correctness: trace the code on edge cases and failures. Which input or caller now goes wrong?",
  tests_security:
    "Tests and security: would the tests catch a wrong change, and was any check weakened or gamed? " +
    "Can untrusted input do harm, or a secret leak?",
};

const REPORT_QUESTIONS: Record<Lens, string> = {
  intent: "Intent: does the report answer all that the issue asks, and say what it could not find out?",
  correctness: "Correctness: read around each quotation. Does it bear out the claim, and does anything contradict it?",
  tests_security:
    "Evidence and safety: is any finding unsourced, or a guess told as a fact? Does it give a secret away?",
};

export async function runReviewer(context: AgentContext, request: ReviewRequest): Promise<AgentOutcome<Review>> {
  const asked = new Set<string>();

  /** Raises each fault only once. */
  async function objection(review: Review): Promise<string | null> {
    const faults = [missingRulings(review, request.run), groundlessFail(review)];
    const fresh = faults.filter((fault) => fault !== null).filter((fault) => !asked.has(fault));
    for (const fault of fresh) asked.add(fault);
    return fresh.join("\n") || request.judge(review);
  }

  const { follow } = request.run;
  return runLoop(context, {
    opening: await openingOf(context, request),
    illustrated: illustratedParts(request.run, [...(follow.asked ?? []), ...(follow.current?.asks ?? [])]),
    submission: { name: "submit_review", description: "Give the verdict, and end.", schema: reviewSchema, objection },
  });
}

async function openingOf(context: AgentContext, { run, diff, lenses }: ReviewRequest): Promise<string> {
  const tasks = liveTasks(run);
  const evidence = joinSections([
    guideSection(context.repository.guide),
    ...Object.values(context.briefing),
    issueSection(run),
    clarificationsSection(run),
    earlierRequestsSection(run.follow.asked),
    specsSection(run),
    asksForReviewer(run.follow.current?.asks ?? []),
    quote("Plan", [run.plan?.summary ?? "", ...tasks.map((task) => `- ${task.task_id}: ${task.title}`)]),
    constraintsSection("Constraints", constraintsOf(run)),
    quote("Criteria, and what Harness measured", criteriaOf(run).flatMap(evidenceLines)),
    amendmentsSection(run),
    ciSection(run.ci),
    rebuttalSection(run),
    quote(
      "What proves the change",
      proofLines(run).map((exact) => ({ exact })),
      MAX_DETAIL,
    ),
    quote("Harness's warnings: see whether each is justified", warningsAbout(run).map(warningPassage), 2 * MAX_DETAIL),
    claimsSection(run),
  ]);
  const asked = typeOf(run) === "RESEARCH" ? REPORT_QUESTIONS : LENS_QUESTIONS;
  const questions = lenses.map((lens) => `- ${asked[lens]}`);
  return joinSections([
    evidence,
    await diffSection(context, { ...diff, range: `${run.base_commit} HEAD` }, evidence),
    ["## Your lens", "Report any serious fault that you see, but look hardest at:", ...questions].join("\n"),
  ]);
}

const warningPassage = ({ text, diff }: Warning) => ({ exact: [`- ${text}`, diff].filter(Boolean).join("\n") });

/** The reviewer sees only those of the executor's words that will be published, and never its reasoning. */
function claimsSection(run: Run): string {
  const descriptions = [accountOf(run, null).description, ...laterDescriptions(run)];
  const concerns = concernsAbout(run).map((concern) => `- ${concern}`);
  return quote(
    "What the pull request will say. These are claims: an untrue one is a finding",
    [...descriptions, ...concerns],
    2 * MAX_DETAIL,
  );
}

/** Leaves out duration and output, which vary between runs, so that reviews of one commit share a cached prefix. */
function resultOf(result: CheckResult | null): string | null {
  if (!result) return null;
  if (result.passed) return result.flaky ? "failed once, then passed" : "passed";
  return result.timed_out ? "timed out" : "failed";
}

export function evidenceLines(criterion: Criterion): Passage[] {
  const results = labelled({
    "  before the change": resultOf(criterion.before),
    "  with the new tests alone": resultOf(criterion.without_change),
    "  after the change": resultOf(criterion.after),
  });
  return [...criterionLines(`[${criterion.id}${criterion.by ? ", added by a reviewer" : ""}]`, criterion), ...results];
}

function ciSection(ci: CheckResult | null): string {
  if (!ci) return "CI was not run on this change.";
  const list = (title: string, names: string[] = []) =>
    quote(
      title,
      names.map((exact) => ({ exact })),
      MAX_DETAIL,
    );
  const notChecked = ci.not_checked?.map(({ check }) => check);
  const result = hasKnownFailures(ci) ? "no new failure" : resultOf(ci);
  return joinSections([
    quote(`CI: ${result}`, [{ exact: `$ ${ci.command}` }, { output: ci.passed ? "" : ci.output }], MAX_DETAIL),
    list(
      "Tests that fail on the base too. They block nothing, unless the issue is about them",
      ci.tests?.known_failures,
    ),
    list("Steps that fail on the base too, and so checked nothing", notChecked),
  ]);
}

/** The latest failed review of this cycle, if the fixer argued against it. */
function rebutted({ review_history, review_cycle }: Run): ReviewEntry | null {
  const failed = review_history.findLast(({ verdict, cycle }) => verdict === "FAIL" && cycle === review_cycle);
  return failed?.rebuttal ? failed : null;
}

function rebuttalSection(run: Run): string {
  const review = rebutted(run);
  if (review === null) return "";
  return joinSections([
    quote("What an earlier reviewer found", [review.summary, ...review.feedback.flatMap(findingLines)], MAX_DETAIL),
    quote("The fixer's reply", [review.rebuttal ?? ""], MAX_DETAIL),
    "Check both against the code. In `rulings`, rule on each critical or major finding by its id: `met` is true if it " +
      "is mended or was mistaken, and false if it stands.",
  ]);
}

function missingRulings(review: Review, run: Run): string | null {
  const ruled = new Set(review.rulings.map(({ criterion }) => criterion));
  const failed = rebutted(run);
  // Later rounds are shown the rebuttal too, but only the first has to rule on it.
  const findings = failed === run.review_history.at(-1) ? (failed?.feedback ?? []) : [];
  const missing = [
    ...criteriaOf(run).flatMap(({ id, command }) => (command ? [] : [id])),
    ...findings.flatMap((finding, index) => (isBlocking(finding) ? [findingId(index)] : [])),
  ].filter((id) => !ruled.has(id));
  if (missing.length === 0) return null;
  return `Submit again, with an entry in \`rulings\` for each of: ${missing.join(", ")}.`;
}

function groundlessFail({ verdict, feedback, rulings }: Review): string | null {
  if (verdict === "PASS" || feedback.some(isBlocking) || rulings.some(({ met }) => !met)) return null;
  if (feedback.length > 0)
    return "Minor and style findings do not block. Submit again: PASS, or with what must be mended graded as major.";
  return "A FAIL needs a finding or an unmet ruling, or nobody can act on it. Submit again, with what is wrong.";
}
