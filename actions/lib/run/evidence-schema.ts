// What Harness has measured about the change as a whole, beyond the pass or failure of each check.
import { z } from "zod";
import { count, list, nullable } from "./schema-fields.js";

const witnessSchema = z.looseObject({
  /** A test's name, a criterion's id, or `CI`. */
  name: z.string(),
  /** Without the change it fails only because it cannot load or find new code. */
  weak: z.boolean(),
});

/** The lists of names may be truncated. */
export const proofSchema = z.looseObject({
  /** A digest of the base, the work and the commands that were measured. */
  key: z.string(),
  /** The last three need no proof, since they change no behaviour. */
  kind: z.enum(["proven", "unproven", "refactor", "docs", "tests"]),
  /** The source has changed, and the repository or the change has tests, so a test could be asked for. */
  is_testable: z.boolean(),
  /** These pass with the change, and fail without it. `checks` are judged by their exit code. */
  tests: list(witnessSchema),
  checks: list(witnessSchema),
  /** New tests that prove nothing: they pass without the change too, assert nothing, or are skipped. */
  guards: list(z.string()),
  hollow: list(z.string()),
  skipped: list(z.string()),
  /** The hunks of source, as `file:line`, by what happened when each was reverted. */
  undo: nullable(z.looseObject({ noticed: count, unnoticed: list(z.string()), not_tried: list(z.string()) })),
  /** How long it took to measure. */
  duration_ms: count.optional(),
});

/** Something in the diff that a person should see. */
export const flagSchema = z.looseObject({
  kind: z.enum([
    "assertion",
    "credential",
    "dependency",
    "special_case",
    "detects_tests",
    "swallowed_error",
    "second_copy",
    "stub",
    "untested_example",
  ]),
  path: z.string(),
  line: nullable(count),
  /** For an assertion, its lines before and after. For a dependency or an example, `new` names it. */
  old: z.string().default(""),
  new: z.string().default(""),
});

/** A claim that tests are rightly skipped or gone, and the ruling on it. */
export const testDisputeSchema = z.looseObject({
  /** A test's name, or a part of it such as its file. */
  name: z.string(),
  reason: z.string(),
  cycle: count,
  /** The person who dropped the tests. Null when the executor asks the arbiter. */
  by: nullable(z.string()),
  /** Null until the arbiter has ruled. */
  answer: nullable(z.string()),
  /** The full names of the tests that need no longer run. */
  retired: list(z.string()),
});

/** What the executor said about work that is in the tree, for the people who read the change. */
export const accountSchema = z.looseObject({
  /** The follow-up that the work belongs to. Null for the work that was first published. */
  follow_up: nullable(count),
  title: z.string(),
  description: z.string(),
  /** Risks, and what it left open. */
  cautions: list(z.string()),
});

export type Proof = z.infer<typeof proofSchema>;
export type Witness = z.infer<typeof witnessSchema>;
export type Flag = z.infer<typeof flagSchema>;
export type TestDispute = z.infer<typeof testDisputeSchema>;
export type Account = z.infer<typeof accountSchema>;
