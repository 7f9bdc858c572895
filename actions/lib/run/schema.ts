import { z } from "zod";
import { notRunSchema, originSchema } from "./check-commands.js";
import { accountSchema, flagSchema, proofSchema, testDisputeSchema } from "./evidence-schema.js";
import { followSchema } from "./follow-up-schema.js";
import { PRIORITIES } from "./priority.js";
import {
  analysisSchema,
  contextSummarySchema,
  decisionSchema,
  experimentSchema,
  findingSchema,
  LENSES,
  plannedTaskSchema,
  riskSchema,
  rulingSchema,
  scopeSchema,
  specSchema,
} from "./protocol.js";
import { count, list, nullable, time } from "./schema-fields.js";
import { approvalSchema, directionSchema, sprintSchema, workSchema } from "./work-schema.js";

// Every object is loose, so that fields written by a later release survive a rewrite by this one.

/** The version of every document on the state branch. */
export const SCHEMA_VERSION = 1;

export const STATUSES = [
  "queued",
  "running",
  "reviewing",
  "retrying",
  "waiting",
  "succeeded",
  "failed",
  "cancelled",
] as const;
const PHASES = ["planning", "executing", "reviewing", "fixing", "reconciling", "done"] as const;

/** Harness's own run of one command on a clean checkout of `tree`. */
export const checkResultSchema = z.looseObject({
  command: z.string(),
  tree: z.string(),
  passed: z.boolean(),
  exit_code: z.number().int().nullable(),
  timed_out: z.boolean(),
  /** It failed, then passed on a rerun of the same tree. */
  flaky: z.boolean(),
  duration_ms: count,
  output: z.string(),
  /** Set when the result was reused: the run that measured it on the same base, and when. */
  reused_from: z.looseObject({ issue_id: z.string(), at: time }).optional(),
  /**
   * Set for CI on the work when each test's result could be read. Otherwise exit codes decided. The lists may be
   * truncated.
   */
  tests: z
    .looseObject({
      passed: count,
      failed: count,
      skipped: count,
      /** They fail on the base too. */
      known_failures: z.array(z.string()),
      /** They run on the base, and are now skipped or gone. */
      switched_off: z.array(z.string()),
      switched_off_count: count,
      /** They passed only on a rerun, and do not flake on the base. */
      flaky: z.array(z.string()),
    })
    .optional(),
  /** The steps of CI that block nothing because they fail on the base too. */
  not_checked: z.array(notRunSchema).optional(),
});

const criterionSchema = z.looseObject({
  id: z.string(),
  description: z.string(),
  spec: nullable(z.string()),
  /** Null when no command can judge it: the reviewers rule on it. */
  command: z.string().nullable(),
  /** The result on the base. A criterion that already passes there only guards against a regression. */
  before: nullable(checkResultSchema),
  /** Set when it is the command of a reviewer's finding, and not the planner's. */
  by: z.literal("reviewer").optional(),
  /** The result on the base's source with the new tests and docs laid over it. */
  without_change: nullable(checkResultSchema),
  after: nullable(checkResultSchema),
});

const stuckKeys = {
  /** Identifies the tree that last failed its checks, and which of them failed. */
  last_failure: z.string().optional(),
  /** Its rounds run on `agents.executor.escalate`. */
  escalated: z.boolean().optional(),
};

const taskSchema = plannedTaskSchema.loose().extend({
  acceptance_criteria: z.array(criterionSchema),
  status: z.enum(["pending", "in_progress", "completed", "failed", "blocked"]),
  /** What the executor said. */
  execution_status: nullable(z.enum(["success", "partial", "failed"])),
  /** What Harness measured. */
  acceptance_status: nullable(z.enum(["passed", "failed"])),
  /** Null in a plan that is too small for sprints. */
  sprint: nullable(count),
  rounds: count.default(0),
  failures_in_a_row: count.default(0),
  rejection: nullable(z.string()),
  /** Work that is not accepted yet. Its one parent is the commit that the task started from. */
  draft_commit: nullable(z.string()),
  commit: nullable(z.string()),
  /** The tasks that took over from this blocked one, and inherited its criteria. */
  replaced_by: list(z.string()),
  /** Its criteria were amended, so the draft is checked again before another round is paid for. */
  recheck: z.boolean().optional(),
  /** What the executor has said about the draft. */
  account: accountSchema.optional(),
  /** It was made to wait for another task, at an executor's suggestion. */
  reordered: z.boolean().optional(),
  /** Its executor suggested another plan for it, and the planner is yet to be asked, or has been. */
  suggested_replan: z.enum(["due", "asked"]).optional(),
  ...stuckKeys,
});

const wordingSchema = z.looseObject({ description: z.string(), command: z.string().nullable() });

/** A change to a criterion or a spec after the plan was made. */
const amendmentRecordSchema = z.looseObject({
  criterion: z.string(),
  /** Null for one that is added. */
  old: wordingSchema.nullable(),
  /** Null for one that is retired. */
  new: wordingSchema.nullable(),
  reason: z.string(),
  /** The person who made it. Null for the arbiter. */
  by: z.string().nullable(),
  /** The ids of the requests that it follows from. */
  requests: list(z.string()),
});

/** A doubt about a criterion's command, and the arbiter's answer. */
const disputeRecordSchema = z.looseObject({
  criterion: z.string(),
  /** The command as it stood. */
  disputed: z.string(),
  /** `harness` asks when the work is stuck on a check that nobody has disputed. */
  by: z.enum(["executor", "planner", "harness"]),
  reason: z.string(),
  proposal: z.string().nullable(),
  cycle: count,
  /** Null until the arbiter has ruled. */
  outcome: z.enum(["amended", "kept"]).nullable(),
  answer: z.string(),
});

const spendSchema = z.looseObject({
  calls: count.default(0),
  prompt_tokens: count.default(0),
  cached_tokens: count.default(0),
  completion_tokens: count.default(0),
  cost_usd: z.number().default(0),
  /** Tokens of models with no known price, which `cost_usd` leaves out. */
  unpriced_tokens: count.default(0),
});

const shareSchema = spendSchema.extend({ models: list(z.string()) });

/** All of a role's calls. `fallback` and `escalate` are the shares of them that those models answered. */
const roleSpendSchema = shareSchema.extend({ fallback: shareSchema.optional(), escalate: shareSchema.optional() });

const usageSchema = spendSchema.extend({
  by_role: z.record(z.string(), roleSpendSchema).default(() => ({})),
  rounds: count.default(0),
  active_ms: count.default(0),
});

const metricsSchema = z.looseObject({
  /** The share of executor rounds that came back with a valid report. */
  scheduling_success_rate: nullable(z.number()),
  /** The share of judged rounds that were accepted. */
  execution_success_rate: nullable(z.number()),
  rounds_scheduled: count.default(0),
  rounds_reported: count.default(0),
  rounds_accepted: count.default(0),
  rounds_rejected: count.default(0),
  /** Rounds since a task was last completed, and the most that there have been. */
  idle_rounds: count.default(0),
  longest_idle_rounds: count.default(0),
  protocol_errors: count.default(0),
  total_round_ms: count.default(0),
  longest_round_ms: count.default(0),
  /** The largest prompt, as a share of the context that the model has for it. */
  peak_context_use: z.number().default(0),
  /** The memory of Harness's own process, without the commands that it runs. */
  peak_memory_mb: count.default(0),
  interventions: count.default(0),
});

const reviewEntrySchema = z.looseObject({
  iteration: count,
  cycle: count.default(1),
  verdict: z.enum(["PASS", "FAIL"]),
  lenses: list(z.enum(LENSES)),
  timestamp: time,
  commit: z.string(),
  files_affected: z.array(z.string()),
  summary: z.string(),
  feedback: z.array(findingSchema.loose()),
  rulings: list(rulingSchema.loose()),
  /** What the fixer said against this round's findings. */
  rebuttal: z.string().optional(),
  reviewer_started_at: time,
  reviewer_finished_at: time,
});

const ownerSchema = z.discriminatedUnion("kind", [
  z.looseObject({ kind: z.literal("workflow"), run_id: z.number(), attempt: z.number() }),
  z.looseObject({ kind: z.literal("process"), host: z.string(), pid: z.number(), started: z.string() }),
  /** A slot held for a workflow run that has been dispatched and has not started yet. */
  z.looseObject({ kind: z.literal("reservation"), token: z.string() }),
]);

const leaseSchema = z.looseObject({
  owner: ownerSchema,
  /**
   * Identifies the job that holds the lease. Each new job of the same owner replaces it, which locks out the job
   * before.
   */
  claim: z.string(),
  renewed_at: time,
  expires_at: time,
});

/** Why the work goes back to the executor after its tasks were accepted. */
const fixSchema = z.looseObject({
  cause: z.enum(["review", "checks", "proof", "base", "request"]),
  detail: nullable(z.string()),
  /** What Harness took out of the last fix. */
  objection: z.string().nullish(),
  /** Paths that a merge of the base left with conflict markers. */
  conflicts: list(z.string()),
  rounds: count.default(0),
  ...stuckKeys,
});

const roundSummarySchema = z.looseObject({
  round: count,
  task_id: z.string(),
  accepted: z.boolean(),
  summary: contextSummarySchema.loose(),
  suggestions: z.array(z.string()),
});

const storedAnalysisSchema = analysisSchema.loose().extend({
  scores: analysisSchema.shape.scores.loose(),
  risks: list(riskSchema.loose()),
  specs: list(specSchema.loose()),
  scope: scopeSchema.loose(),
  decisions: list(decisionSchema.loose()),
  /** The reproduction, as Harness ran it on the base. With none, the analyst's last commands. */
  experiments: list(experimentSchema),
  /** Harness's own reading of the scores, risks and questions. */
  go: z.boolean(),
  at: time,
});

/**
 * The analyst's questions, and the replies that a trusted person adopted. No replies means that the person said to go
 * on without an answer.
 */
const clarificationSchema = z.looseObject({
  questions: z.array(z.string()),
  replies: z.array(z.looseObject({ author: z.string(), text: z.string() })),
  by: z.string(),
  at: time,
});

const noteSchema = z.looseObject({
  id: z.string(),
  text: z.string(),
  /** An open point, not a decision. */
  open: z.boolean(),
  files: list(z.string()),
});

/** Another issue: what people call it, and its run's id if this repository can run it. */
const otherIssueSchema = z.looseObject({ name: z.string(), id: z.string().nullable() });

export const runSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  issue_id: z.string(),
  issue_number: nullable(z.number().int()),
  issue_url: nullable(z.string()),
  /** For a local issue outside the issue folder: its path from the checkout's root. */
  issue_file: z.string().optional(),
  title: z.string(),
  body: z.string().default(""),
  content_hash: z.string(),
  /** The hash of an edit that was made during the run, and waits for a person to adopt it. */
  edit_hash: z.string().optional(),
  status: z.enum(STATUSES),
  phase: z.enum(PHASES),
  attempt: count,
  /** How often the run went on in a new workflow run without having failed. */
  continuations: count.default(0),
  trigger: z.enum(["label", "dispatch", "cli"]).default("cli"),
  priority: z.enum(PRIORITIES).default("normal"),
  /** The unfinished issues that kept the run from starting, when they were last read. */
  blocked_by: list(otherIssueSchema),
  /** Who asked for sub-issues. `issues` is empty until they are all open and queued. */
  split: nullable(z.looseObject({ by: z.string(), issues: z.array(otherIssueSchema) })),
  lease: leaseSchema.nullable(),
  /** Who held the lease last, unless it was revoked. Only that owner closes the run. */
  last_owner: nullable(ownerSchema),
  /** Why the run is not moving, and what to do about it. */
  error: z.string().nullable(),
  error_code: nullable(z.string()),
  next_retry_at: time.nullable(),
  started_at: time,
  finished_at: time.nullable(),
  status_changed_at: nullable(time),
  trace_id: z.string(),
  /** How many conversations have been traced. `full_traces` lists those whose traces still have their events. */
  trace_count: count.default(0),
  full_traces: list(count),

  branch: z.string(),
  pr_url: z.string().nullable(),
  /** The pull request, and what became of it. */
  pull: nullable(
    z.looseObject({
      number: z.number().int(),
      state: z.enum(["open", "merged", "closed"]),
      closed_at: nullable(time),
    }),
  ),
  /** The fixes and rechecks that come after the pull request is open. */
  follow: followSchema.prefault({}),
  comment_id: nullable(z.number()),
  /** The comments that the run's item in an external tracker may not have yet. One that `delivers` sets its status. */
  outbox: list(z.looseObject({ name: z.string(), markdown: z.string(), delivers: z.boolean().optional() })),
  /** The name of the last comment there that said why the run had stopped. */
  told_stop: nullable(z.string()),
  /** The caller's workflow file, which a dispatch continues the run in. */
  workflow: nullable(z.string()),
  /** The default branch's commit that config, prompts and permissions are read from. */
  config_commit: z.string(),
  base_branch: z.string(),
  base_commit: z.string(),
  /** The accepted work so far; null until the first checkpoint. */
  head_commit: nullable(z.string()),
  /** The commits that Harness has put on `branch`, recorded before each push. Any other tip there is a person's. */
  published_commits: list(z.string()),
  /** While the run waits over work that could not be pushed: the file on the state branch that holds it. */
  patch: nullable(z.string()),

  analysis: nullable(storedAnalysisSchema),
  clarifications: list(clarificationSchema),
  /** Excerpts from the logs of the failed jobs that the issue links to. */
  linked_logs: list(z.looseObject({ job_id: z.number(), name: z.string(), log: z.string() })),
  /** The items and wiki pages that the issue links to or its project lists, and an item's attached images. */
  linked_pages: list(z.looseObject({ url: z.string(), title: z.string(), text: z.string() })),
  /** The entry of the config's `projects` that the issue was routed to. */
  project: nullable(z.string()),
  profile: nullable(z.looseObject({ name: z.string(), source: z.enum(["repository", "built_in"]) })),
  /** Who approved the plan. */
  approval: nullable(approvalSchema),
  directions: list(directionSchema),
  /** Who applied the label or dispatched the workflow, and so is told when the run needs a decision. */
  requested_by: nullable(z.string()),
  /** A request to pause, which the job at work has not seen yet. */
  pause: nullable(z.looseObject({ by: z.string(), at: time })),
  /** The latest commands, so that none is acted on twice. */
  commands: list(
    z.looseObject({
      verb: z.string(),
      by: z.string(),
      at: time,
      comment_id: nullable(z.union([z.number(), z.string()])),
      applied: z.boolean(),
    }),
  ),
  /** Each phase that has finished, in order. */
  milestones: list(z.looseObject({ name: z.string(), at: time })),
  /** The names of the records in the run's journal, in order. */
  journal: list(z.string()),
  /** Proves each part of the run's memory that has left the state branch: the backend that it is `in`, and its hash. */
  receipts: z.record(z.string(), z.looseObject({ in: z.string(), sha256: z.string() })).default(() => ({})),
  /** The executor's notes that are not in a journal record yet. */
  notes: list(noteSchema),
  /** Set by `harness migrate`: the daemon's own `status`, the key of its kept `row`, and when that last changed. */
  imported: nullable(
    z.looseObject({ daemon: z.string(), status: z.string(), row: z.string(), changed_at: nullable(time), at: time }),
  ),
  /** Where a RESEARCH run's report was posted. */
  report_url: nullable(z.string()),

  plan: nullable(
    z.looseObject({
      summary: z.string(),
      constraints: z.array(z.string()),
      decisions: list(decisionSchema.loose()),
      setup_command: z.string().nullable(),
      ci_command: z.string().nullable(),
      origin: originSchema.loose().optional(),
      /** The first few tests and CI steps that already fail on the base, for the executor to leave alone. */
      base_failures: z.array(z.string()).optional(),
    }),
  ),
  tasks: z.array(taskSchema),
  sprints: list(sprintSchema),
  work: list(workSchema),
  /** The repository's page, once the commits of `work` are pushed to it. */
  repo_url: nullable(z.string()),
  disputes: list(disputeRecordSchema),
  test_disputes: list(testDisputeSchema),
  amendments: list(amendmentRecordSchema),
  /** The failed run that this one starts over from. `commits` hold its work, and `patch` shows it to the agents. */
  earlier: nullable(
    z.looseObject({ why: z.string(), base_commit: z.string(), commits: z.array(z.string()), patch: z.string() }),
  ),
  recent_rounds: list(roundSummarySchema),
  /** New files that a command made and no report names. Those that the checks also make are build output. */
  unclaimed_paths: list(z.string()),
  /** The executor has been told once that it changed a protected path. */
  warned_of_protected_paths: z.boolean().default(false),
  fix: nullable(fixSchema),
  /** What the stronger model took over, and why. A null task is a fix. */
  escalations: list(z.looseObject({ task_id: z.string().nullable(), why: z.string() })),
  /** CI on the work's latest tree. */
  ci: nullable(checkResultSchema),
  /** Changes that could weaken the checks: existing tests, and what the check commands invoke. */
  check_edits: list(z.looseObject({ path: z.string(), change: z.enum(["test_deleted", "test_edited", "invoked"]) })),
  flags: list(flagSchema),
  proof: nullable(proofSchema),
  /** How often the work has gone back to the executor for want of proof. */
  proof_rounds: count.default(0),
  accounts: list(accountSchema),
  /** What a reader of the result should know, in Harness's own words. */
  notices: list(z.string()),
  /** The latest warnings in the logs of its jobs. */
  alerts: list(z.string()),

  review_cycle: count.default(1),
  review_count: count,
  review_passed: z.boolean(),
  review_feedback: z.array(findingSchema.loose()),
  review_history: z.array(reviewEntrySchema),
  usage: usageSchema,
  metrics: metricsSchema.prefault({}),
});

export type Run = z.infer<typeof runSchema>;
export type Status = Run["status"];
export type Phase = Run["phase"];
export type Lens = (typeof LENSES)[number];
export type Task = z.infer<typeof taskSchema>;
export type Criterion = z.infer<typeof criterionSchema>;
export type CheckResult = z.infer<typeof checkResultSchema>;
export type ReviewEntry = z.infer<typeof reviewEntrySchema>;
export type RoundSummary = z.infer<typeof roundSummarySchema>;
export type Spend = z.infer<typeof spendSchema>;
export type Share = z.infer<typeof shareSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type Metrics = z.infer<typeof metricsSchema>;
export type Dispute = z.infer<typeof disputeRecordSchema>;
export type AmendmentRecord = z.infer<typeof amendmentRecordSchema>;
export type Owner = z.infer<typeof ownerSchema>;
export type Lease = z.infer<typeof leaseSchema>;
export type Note = z.infer<typeof noteSchema>;
export type Fix = z.infer<typeof fixSchema>;
export type StoredAnalysis = z.infer<typeof storedAnalysisSchema>;
export type Clarification = z.infer<typeof clarificationSchema>;
