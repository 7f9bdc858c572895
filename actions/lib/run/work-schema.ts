// How the work is grouped before it is done, and what each piece of it changed.
import { z } from "zod";
import { count, list, nullable, time } from "./schema-fields.js";

export const approvalSchema = z.looseObject({ by: z.string(), at: time });

/** What a trusted person told the agents: the words after `approve` or `continue`, or an edit that they adopted. */
export const directionSchema = z.looseObject({ by: z.string(), at: time, text: z.string() });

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
  /** Its own commit on the work branch, which is not published. */
  work_commit: nullable(z.string()),
  files: list(
    z.looseObject({
      path: z.string(),
      /** The published commit that holds the change. */
      commit: nullable(z.string()),
      /** The first and last line of each passage that this work wrote, in that commit's file. */
      lines: list(z.tuple([count, count])),
    }),
  ),
});

export type Sprint = z.infer<typeof sprintSchema>;
export type Work = z.infer<typeof workSchema>;
export type WorkFile = Work["files"][number];
