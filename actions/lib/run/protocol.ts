import { z } from "zod";
import { askSchema, settledAskSchema } from "./follow-up-schema.js";

/** The version of every message between the outer harness and an agent. */
export const PROTOCOL_VERSION = 1;

export const ROLES = ["analyst", "planner", "executor", "reviewer", "arbiter", "learner"] as const;
export type Role = (typeof ROLES)[number];

function asLines(value: unknown): unknown {
  const line = (item: unknown) => (typeof item === "string" ? item : JSON.stringify(item));
  if (value === null || value === "") return [];
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.map(line);
  if (typeof value === "object") return Object.entries(value).map(([key, item]) => `${key}: ${line(item)}`);
  return value;
}

// Models write free-form fields as a sentence, a list or an object. All three mean the same.
const lines = z.preprocess(asLines, z.array(z.string())).default([]);
const prose = z
  .preprocess((value) => (Array.isArray(value) ? value.join("; ") : (value ?? "")), z.string())
  .default("");

export const decisionSchema = z.object({
  text: z.string().min(1).describe("What was chosen, and why"),
  files: lines.describe("The paths that it bears on"),
});

const decisions = z.array(decisionSchema).default([]).describe("Choices that later work must not make again");

export const ISSUE_TYPES = ["DEV", "RESEARCH", "SKILL-OPT"] as const;
export const ISSUE_SUBTYPES = ["NEW", "ENHANCE", "FIX"] as const;
export const DIMENSIONS = ["goal_clarity", "acceptance_coverage", "boundaries", "dependencies", "feasibility"] as const;
export const RISK_LEVELS = ["low", "medium", "high"] as const;

const score = z.number().min(1).max(5);

export const riskSchema = z.object({
  dimension: z.enum(DIMENSIONS),
  level: z.enum(RISK_LEVELS),
  reason: prose,
});

export const specSchema = z.object({ id: z.string(), text: z.string().min(1) });

const subIssueSchema = z.object({
  title: z.string().trim().min(1),
  body: z.string(),
  blocked_by: z.array(z.number().int()).nullish().describe("Positions, from 1, of the earlier ones that it needs"),
});

export const scopeSchema = z.object({
  modules: lines.describe("The files or folders that the work touches"),
  repositories: lines.describe("Other repositories that would have to change"),
  interface_risk: z.enum(RISK_LEVELS).default("low").describe("Of breaking a public interface"),
  split: lines.describe("The titles of the sub-issues"),
  sub_issues: z.array(subIssueSchema).nullish().describe("Only if it should be several issues: each, in order"),
  refusal: prose.describe("Only if nothing asked for can be done in this repository: why"),
});

/** A command that was really run, and what it printed. */
export const experimentSchema = z.looseObject({ command: z.string(), output: z.string() });

const plannedCriterionSchema = z.object({
  description: z.string().min(1),
  spec: z.string().nullish().describe("The ids of the specs that it covers, such as SPEC-1"),
  command: z
    .string()
    .nullish()
    .describe("Shell command, run from the repository root; exit 0 means met. Omit only if no command can judge it."),
});

export const plannedTaskSchema = z.object({
  task_id: z.string().min(1).max(64),
  task_type: z.enum(["code", "test", "docs", "data", "research"]).default("code"),
  title: z.string().min(1),
  inputs: lines.describe("Files and facts that the executor needs"),
  depends_on: z.array(z.string()).default([]),
  constraints: lines,
  acceptance_criteria: z.array(plannedCriterionSchema),
  timeout_ms: z.number().int().positive().nullish().describe("Time limit for one round of work"),
  priority: z.number().nullish().describe("1 runs first"),
});

const plannedSprintSchema = z.object({
  goal: prose,
  tasks: lines.describe("Their ids"),
  rounds: z.number().positive().max(10_000).nullish().catch(null).describe("Your estimate"),
});

export const planSchema = z.object({
  summary: z.string().min(1),
  constraints: lines,
  tasks: z.array(plannedTaskSchema).min(1),
  // Harness can group the tasks itself, so malformed sprints do not cost the plan.
  sprints: z.array(plannedSprintSchema).optional().catch(undefined),
  decisions,
});

export const analysisSchema = z.object({
  type: z.enum(ISSUE_TYPES),
  subtype: z.enum(ISSUE_SUBTYPES),
  scores: z
    .object({
      goal_clarity: score,
      acceptance_coverage: score,
      boundaries: score,
      dependencies: score,
      feasibility: score,
    })
    .describe("1 (blocks the work) to 5 (no doubt)"),
  risks: z.array(riskSchema).default([]),
  specs: z.array(specSchema).default([]).describe("SPEC-1, SPEC-2, ...: each one thing that must be true at the end"),
  questions: lines.describe("Only what you cannot find out, and the work cannot do without"),
  scope: scopeSchema.prefault({}),
  findings: lines.describe("Files, functions and conventions that the planner would otherwise have to find again"),
  reproduction: prose.describe("For a bug: a command that stands alone, and fails while the bug is there"),
  decisions,
  // A malformed plan costs a planner, and not the analysis.
  plan: planSchema
    .omit({ sprints: true })
    .optional()
    .catch(undefined)
    .describe("Only for a small issue: a plan of one task"),
});

export const contextSummarySchema = z.object({ done: prose, not_done: prose, why: prose, next: prose });

export const disputeSchema = z.object({
  criterion: z.string().describe("Its id, its command or its test's name; or a finding's id"),
  reason: prose,
  command: z.string().nullish().describe("The right command"),
});

export const reportSchema = z.object({
  execution_status: z.enum(["success", "partial", "failed"]),
  title: prose.describe("A commit subject that names the change, not the bug"),
  description: prose.describe("For the maintainer: what changed, why, and what callers will notice"),
  outputs: lines.describe("Paths changed"),
  self_check: z.record(z.string(), z.boolean()).default({}),
  errors: lines,
  recovery: z.array(z.enum(["retry", "adjust_input", "change_approach", "report"])).default([]),
  suggestions: lines.describe("Risks and open points"),
  context_summary: contextSummarySchema.prefault({}),
  answers: z
    .array(z.object({ id: z.string(), text: prose }))
    .optional()
    .describe("For each request, by its id: what was done, or why not"),
  disputes: z.array(disputeSchema).optional().describe("Checks that are wrong, and tests that you renamed or removed"),
});

const changeSchema = z.object({
  criterion: prose.describe("An id. For `add`, the spec that the new criterion covers, if any"),
  action: z.enum(["replace", "retire", "add"]),
  description: z.string().nullish().describe("What must be true. Left out, it stays"),
  command: z.string().nullish().describe("Left out, it stays"),
  reason: prose,
});

/** The arbiter's ruling. */
export const amendmentSchema = z.object({
  changes: z.array(changeSchema).describe("An empty list keeps every criterion"),
  summary: prose.describe("Why a disputed check stands, for whoever disputed it"),
});

/** The aspects of a change that a review can concentrate on. */
export const LENSES = ["intent", "correctness", "tests_security"] as const;

export const findingSchema = z.object({
  file: prose,
  line: z.number().int().nullish(),
  severity: z.enum(["critical", "major", "minor", "style"]),
  issue: z.string().min(1),
  suggestion: prose,
  command: z.string().nullish().describe("For a critical or major fault: a command that fails until it is mended"),
});

export const rulingSchema = z.object({ criterion: z.string(), met: z.boolean(), reason: prose });

export const reviewSchema = z.object({
  verdict: z.enum(["PASS", "FAIL"]),
  summary: z.string().min(1),
  files_affected: lines,
  feedback: z.array(findingSchema).default([]),
  rulings: z
    .array(rulingSchema)
    .default([])
    .describe("By id: each criterion with no command, and each rebutted finding"),
});

export type Decision = z.infer<typeof decisionSchema>;
export type Experiment = z.infer<typeof experimentSchema>;
export type Analysis = z.infer<typeof analysisSchema>;
export type PlannedTask = z.infer<typeof plannedTaskSchema>;
export type Plan = z.infer<typeof planSchema>;
export type Report = z.infer<typeof reportSchema>;
export type Amendment = z.infer<typeof amendmentSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type Review = z.infer<typeof reviewSchema>;
export type Verdict = Review["verdict"];

/** What one executor round is given. It answers with a report. */
export const assignmentSchema = z.object({
  protocol_version: z.literal(PROTOCOL_VERSION),
  trace_id: z.string(),
  round: z.number().int(),
  permanent: z
    .object({
      issue: z.object({ title: z.string(), body: z.string() }),
      requests: z
        .array(settledAskSchema)
        .optional()
        .describe("What people asked for after the issue, oldest first. A later one wins, if it has landed"),
      reproduction: z.array(experimentSchema).optional().describe("What the analyst ran on the base, and saw"),
      goal: z.string(),
      constraints: z.array(z.string()),
      ci_command: z.string().nullable(),
    })
    .describe("The same in every round, and never shortened"),
  rolling: z
    .array(
      z.object({
        task_id: z.string(),
        accepted: z.boolean(),
        summary: contextSummarySchema,
        suggestions: z.array(z.string()),
      }),
    )
    .describe("The last rounds, oldest first"),
  current: z.object({
    kind: z.enum(["task", "fix"]),
    task: plannedTaskSchema.extend({
      acceptance_criteria: z.array(plannedCriterionSchema.extend({ id: z.string().optional() })),
    }),
    rejection: z.string().nullable().describe("What Harness found wrong with the work as it stands"),
    findings: z.array(findingSchema).describe("What a reviewer found wrong with it"),
    requests: z.array(askSchema).optional().describe("What was asked on the pull request. Answer each in `answers`"),
  }),
  briefing: z
    .record(z.string(), z.string())
    .optional()
    .describe("What else the executor is told, as Markdown by name, such as specs, answers, profile and lessons"),
});

export type Assignment = z.infer<typeof assignmentSchema>;
