import { z } from "zod";
import { askSchema } from "./follow-up-schema.js";
import { contextSummarySchema, findingSchema, plannedTaskSchema, PROTOCOL_VERSION } from "./protocol.js";

/** What one executor round is given. It answers with a report. */
export const assignmentSchema = z.object({
  protocol_version: z.literal(PROTOCOL_VERSION),
  trace_id: z.string(),
  round: z.number().int(),
  permanent: z
    .object({
      issue: z.object({ title: z.string(), body: z.string() }),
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
    task: plannedTaskSchema,
    rejection: z.string().nullable().describe("What Harness found wrong with the work as it stands"),
    findings: z.array(findingSchema).describe("What a reviewer found wrong with it"),
    requests: z.array(askSchema).optional().describe("What was asked on the pull request. Answer each in `answers`"),
  }),
});

export type Assignment = z.infer<typeof assignmentSchema>;
