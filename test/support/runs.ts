import { pullBranch } from "../../actions/lib/run/names.js";
import { runSchema } from "../../actions/lib/run/schema.js";

const TIME = "2026-01-05T10:00:00.000Z";
export const FIRST_COMMIT = "1a".repeat(20);
export const FINAL_COMMIT = "2b".repeat(20);

export function aCheck(changes = {}) {
  const { passed = true } = changes;
  return {
    command: "npm test",
    tree: "3c".repeat(20),
    passed,
    exit_code: passed ? 0 : 1,
    timed_out: false,
    flaky: false,
    duration_ms: 12_000,
    output: "",
    ...changes,
  };
}

/** A criterion that failed on the base and passes now. */
export function aCriterion(changes = {}) {
  return {
    id: "T1.1",
    description: "Accents are folded",
    command: "node --test slug.test.js",
    before: aCheck({ passed: false }),
    after: aCheck(),
    ...changes,
  };
}

export function aTask(changes = {}) {
  return { task_id: "T1", title: "Fold accents", status: "completed", acceptance_criteria: [aCriterion()], ...changes };
}

export function aReview(changes = {}) {
  return {
    iteration: 1,
    verdict: "PASS",
    lenses: ["intent"],
    timestamp: TIME,
    commit: FINAL_COMMIT,
    files_affected: ["slug.js"],
    summary: "It does what the issue asks.",
    feedback: [],
    reviewer_started_at: TIME,
    reviewer_finished_at: TIME,
    ...changes,
  };
}

/** A valid run that has just started planning. */
export function aRun(changes = {}) {
  const { issue_id = "GH-12" } = changes;
  return runSchema.parse({
    schema_version: 1,
    issue_id,
    issue_number: issue_id.startsWith("GH-") ? Number(issue_id.slice(3)) : null,
    title: "Slugs drop accented letters",
    content_hash: "4d".repeat(32),
    status: "running",
    phase: "planning",
    attempt: 1,
    lease: null,
    error: null,
    next_retry_at: null,
    started_at: TIME,
    finished_at: null,
    trace_id: "trace-1",
    branch: pullBranch(issue_id),
    pr_url: null,
    config_commit: "0e".repeat(20),
    base_branch: "main",
    base_commit: "0e".repeat(20),
    tasks: [],
    review_count: 0,
    review_passed: false,
    review_feedback: [],
    review_history: [],
    usage: {},
    ...changes,
  });
}

/** A run that passed its checks and, after one FAIL, its reviews. */
export function aFinishedRun(changes = {}) {
  const spend = { calls: 20, prompt_tokens: 120_000, cached_tokens: 80_000, completion_tokens: 4000, cost_usd: 0.42 };
  return aRun({
    status: "succeeded",
    phase: "done",
    finished_at: TIME,
    head_commit: FINAL_COMMIT,
    plan: { summary: "Normalise before filtering.", constraints: [], setup_command: "npm ci", ci_command: "npm test" },
    tasks: [aTask()],
    ci: aCheck(),
    review_count: 3,
    review_passed: true,
    review_history: [
      aReview({ verdict: "FAIL", commit: FIRST_COMMIT, summary: "Capitals are still dropped." }),
      aReview({ iteration: 2, lenses: ["correctness"] }),
      aReview({ iteration: 3, lenses: ["intent", "correctness", "tests_security"] }),
    ],
    usage: { ...spend, by_role: { executor: { ...spend, models: ["glm-4.7"] } }, rounds: 2, active_ms: 185_000 },
    ...changes,
  });
}

/** A run's usage after one call by each role, at these prices in dollars. */
export function spent(dollars) {
  const by_role = Object.entries(dollars).map(([role, cost_usd]) => [role, { calls: 1, cost_usd }]);
  const cost_usd = Object.values(dollars).reduce((sum, cost) => sum + cost, 0);
  return runSchema.shape.usage.parse({ calls: by_role.length, cost_usd, by_role: Object.fromEntries(by_role) });
}
