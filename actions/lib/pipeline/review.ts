import { runReviewer } from "../agent/roles/reviewer.js";
import { Failure } from "../base/failure.js";
import { retryLimits } from "../config/limits.js";
import type { Config } from "../config/schema.js";
import type { Checks } from "../evidence/checks.js";
import { FindingCommands } from "../features/findings.js";
import { diffText } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { isRecheck } from "../run/follow-up.js";
import { LENSES, type Review, type Verdict } from "../run/protocol.js";
import { findingId, nextRound, verdictOf, type ReviewLimits } from "../run/review.js";
import type { Lens, ReviewEntry, Run } from "../run/schema.js";
import { criteriaOf } from "../run/tasks.js";
import { enterPhase, headOf, recordFailure } from "../run/transitions.js";
import type { AgentRunner } from "../runtime/agent-runner.js";
import type { Repository } from "../runtime/host.js";
import type { RunWriter } from "../runtime/run-writer.js";

type NextStep = "review" | "reconcile" | "fix" | "fail";

export function afterReview(verdict: Verdict, iteration: number, limits: ReviewLimits): NextStep {
  if (verdict === "PASS") return iteration < limits.min_iterations ? "review" : "reconcile";
  return iteration < limits.max_iterations ? "fix" : "fail";
}

/**
 * Each review looks through one lens, in turn. A review whose PASS would publish the work uses all the lenses, unless
 * earlier reviews have passed this same commit under the others.
 */
export function lensesFor(iteration: number, commit: string, history: ReviewEntry[], limits: ReviewLimits): Lens[] {
  const own = LENSES.filter((_, index) => index === (iteration - 1) % LENSES.length);
  if (iteration < limits.min_iterations) return own;
  const passes = history.filter((entry) => entry.commit === commit && entry.verdict === "PASS");
  const covered = new Set([...own, ...passes.flatMap((entry) => entry.lenses)]);
  return covered.size === LENSES.length ? own : [...LENSES];
}

function recordReview(run: Run, entry: ReviewEntry): void {
  run.review_history.push(entry);
  run.review_count = run.review_history.length;
  run.review_feedback = entry.feedback;
}

/** A PASS with no ruling on a criterion still counts as meeting it, and the reason says that this is all it rests on. */
function rulingsOf(run: Run, review: Review): Review["rulings"] {
  if (verdictOf(review) === "FAIL") return review.rulings;
  const unruled = criteriaOf(run).filter(
    ({ id, command }) => !command && !review.rulings.some(({ criterion }) => criterion === id),
  );
  const reason = "Covered only by the reviewer's PASS, with no ruling of its own.";
  return [...review.rulings, ...unruled.map(({ id }) => ({ criterion: id, met: true, reason }))];
}

/** The summary and the unmet criteria, which the fixer is told beside the findings. */
function briefForFixer(run: Run, { summary, rulings }: Review): string {
  const describe = (id: string) =>
    criteriaOf(run).find((criterion) => criterion.id === id)?.description ??
    run.review_feedback.find((_, index) => findingId(index) === id)?.issue ??
    id;
  const unmet = rulings
    .filter(({ met }) => !met)
    .map(({ criterion, reason }) => `Not met: ${describe(criterion)}. ${reason}`);
  return [summary, ...unmet].join("\n");
}

const WIDE_CONTEXT = 25;

/** With the code around each change at hand, a reviewer of a small change need not ask for it. */
async function diffToReview(git: Git, base: string, commit: string) {
  const wider = ["diff-tree", `-U${WIDE_CONTEXT}`, "--find-renames", "--no-ext-diff", "--no-textconv", base, commit];
  const [text, wide] = await Promise.all([diffText(git, base, commit), git.text(wider)]);
  return { text, wide };
}

interface ReviewParts {
  repo: Repository;
  config: Config;
  writer: RunWriter;
  checks: Checks;
  agents: AgentRunner;
}

/** The review stage: one round, in a fresh and read-only conversation, and then the decision table. */
export async function review({ repo, config, writer, checks, agents }: ReviewParts): Promise<void> {
  const reviewed = writer.run;
  const limits = config.agents.reviewer;
  const round = nextRound(reviewed);
  const commit = headOf(reviewed);
  const lenses = lensesFor(round, commit, reviewed.review_history, limits);
  const startedAt = new Date().toISOString();
  const diff = await diffToReview(repo.git, reviewed.base_commit, commit);
  const commands = new FindingCommands(checks, commit, limits.experiments);
  const outcome = await agents.read(
    { role: "reviewer", purpose: `review ${round} (${lenses.join(", ")})`, commit },
    (context) => runReviewer(context, { run: reviewed, diff, lenses, judge: (given) => commands.objection(given) }),
  );
  if (outcome.kind === "stopped") throw new Failure("protocol", `The reviewer gave no verdict. ${outcome.reason}`);

  const { feedback, record: addCriteria } = await commands.confirm(outcome.value);
  const now = new Date();
  const entry: ReviewEntry = {
    ...outcome.value,
    feedback,
    rulings: rulingsOf(reviewed, outcome.value),
    iteration: round,
    cycle: reviewed.review_cycle,
    verdict: verdictOf(outcome.value),
    lenses,
    commit,
    timestamp: now.toISOString(),
    reviewer_started_at: startedAt,
    reviewer_finished_at: now.toISOString(),
  };
  const subject = `review round ${round}: ${entry.verdict}`;
  // A recheck only reports, so its first FAIL is its verdict.
  const isRejected = entry.verdict === "FAIL" && isRecheck(reviewed.follow.current);
  const next = isRejected ? "reconcile" : afterReview(entry.verdict, round, limits);
  writer.say(`${subject}. ${entry.summary}`);

  if (next === "fail") {
    const message = `Review round ${round} failed, and it was the last (max_iterations). The work is kept.`;
    return writer.release(subject, (run) => {
      recordReview(run, entry);
      addCriteria(run);
      const why = new Failure("review_failed", `${message}\n\n${briefForFixer(reviewed, outcome.value)}`);
      recordFailure(run, why, retryLimits(config), now);
    });
  }
  await writer.save(subject, (run) => {
    recordReview(run, entry);
    addCriteria(run);
    run.review_passed = next === "reconcile" && !isRejected;
    if (next === "fix")
      run.fix = { cause: "review", detail: briefForFixer(reviewed, outcome.value), conflicts: [], rounds: 0 };
    enterPhase(run, ({ review: "reviewing", fix: "fixing", reconcile: "reconciling" } as const)[next], now);
  });
}
