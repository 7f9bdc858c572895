import { z } from "zod";
import { list, nullable, time } from "./schema-fields.js";

const kindSchema = z.enum(["review", "fix", "recheck", "checks", "conflict"]);

/** Why a run that has delivered should go back to work. */
const requestSchema = z.looseObject({
  kind: kindSchema,
  /** Null when the sweeper asks. */
  by: nullable(z.string()),
  /** The instruction, the review's own words, or a failed check's name and log. */
  text: z.string().default(""),
  /** Set when a request that failed is tried again, so that it keeps its id. */
  id: z.string().optional(),
});

/** One thing that the fixer is asked to do, and to answer. */
export const askSchema = z.looseObject({
  id: z.string(),
  kind: z.enum(["instruction", "thread", "check"]),
  /** A thread has several, oldest first. */
  messages: z.array(z.looseObject({ by: nullable(z.string()), text: z.string() })),
  thread: nullable(
    z.looseObject({
      id: z.string(),
      file: z.string(),
      line: nullable(z.number().int()),
      /** The code has changed since, so the line is that of an earlier commit. */
      outdated: z.boolean(),
      /** The last comment that the fixer was shown. One that comes after it needs an answer of its own. */
      upto: z.string(),
    }),
  ),
  answer: nullable(z.string()),
});

/** A person's request whose follow-up has ended. */
export const settledAskSchema = askSchema.extend({
  /** Only one that has `landed` is in the pull request. `declined`: the fixer answered it, and changed nothing. */
  outcome: z.enum(["landed", "declined", "failed", "cancelled"]),
  /** Why it failed. */
  failure: nullable(z.string()),
});

const followUpSchema = z.looseObject({
  /** The follow-up's first review cycle, which also serves as its id. */
  cycle: z.number().int(),
  requests: z.array(requestSchema),
  asks: list(askSchema),
  /** The arbiter has brought the criteria in line with the asks. */
  revised: z.boolean().optional(),
  /** Threads that did not fit, and wait for the next request. */
  left_out: z.number().int().default(0),
  /** The pull request's head that the work builds on, and where that head left the base branch. */
  head: nullable(z.string()),
  base: nullable(z.string()),
  /** The work as it was last handed to the fixer. Changes that are already in it are not the fixer's. */
  origin: nullable(z.string()),
  /** The fix as it is published, noted before its push. */
  commit: nullable(z.string()),
  pushed: z.boolean().default(false),
  /** Why the follow-up failed. Once this is set, the only step left is to report the failure. */
  failure: nullable(z.string()),
  /** The run's evidence before the follow-up. It is restored if the follow-up leaves the pull request unchanged. */
  before: z.record(z.string(), z.unknown()),
});

const resultSchema = z.looseObject({
  kinds: z.array(kindSchema),
  /** `passed` and `rejected` are the verdicts of a recheck. */
  outcome: z.enum(["pushed", "unchanged", "passed", "rejected", "failed", "cancelled"]),
  /** The commit that was pushed or rechecked. */
  commit: nullable(z.string()),
  /** Why it failed, or what the fixer answered. */
  detail: nullable(z.string()),
  /** Set when it failed: its requests' ids, what the agents said was in their way, and the branch with their work. */
  asks: z.array(z.string()).optional(),
  diagnosis: z.array(z.string()).optional(),
  work_branch: z.string().optional(),
  at: time,
});

export const followSchema = z.looseObject({
  /** The requests that wait for the run to be free. */
  requests: list(requestSchema),
  current: nullable(followUpSchema),
  history: list(resultSchema),
  /** People's requests, oldest first. It is absent until the first follow-up starts. */
  asked: z.array(settledAskSchema).optional(),
  /** How many ids have been given to asks. */
  ask_count: z.number().int().default(0),
  /** The reviews that have been taken up, so that none is acted on twice. */
  reviews: list(z.number()),
  /** What the sweeper has asked to have fixed, one entry for each time. */
  swept: list(z.string()),
  /** The sweeper has said that it reached `follow_up.max_auto_fixes`. */
  gave_up: z.boolean().default(false),
  /** The `published_commits` that were made on top of a person's commit. */
  stacked_commits: list(z.string()),
});

export type FollowRequest = z.infer<typeof requestSchema>;
export type Ask = z.infer<typeof askSchema>;
export type SettledAsk = z.infer<typeof settledAskSchema>;
export type FollowUp = z.infer<typeof followUpSchema>;
export type FollowResult = z.infer<typeof resultSchema>;
