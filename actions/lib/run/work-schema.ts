// How the work is grouped before it is done, and what each piece of it changed.
import { z } from "zod";
import { count, list, nullable, time } from "./schema-fields.js";

export const approvalSchema = z.looseObject({ by: z.string(), at: time });

export const sprintSchema = z.looseObject({
  number: count,
  goal: z.string(),
  estimated_rounds: count,
  /** Who let it start. The first sprint is approved with the plan. */
  approval: nullable(approvalSchema),
  /** When its criteria, those of the sprints before it and CI passed on the combined work. */
  accepted_at: nullable(time),
});

/** An accepted task, or a round of the fixer that changed files. */
export const workSchema = z.looseObject({
  /** The task's id, or for a fix what it answered. */
  name: z.string(),
  is_fix: z.boolean(),
  follow_up: nullable(count),
  specs: list(z.string()),
  /** `commit` is the published commit that holds the change. */
  files: list(z.looseObject({ path: z.string(), commit: nullable(z.string()) })),
});

export type Sprint = z.infer<typeof sprintSchema>;
export type Work = z.infer<typeof workSchema>;
