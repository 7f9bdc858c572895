import { z } from "zod";
import { assignmentSchema } from "../../run/assignment.js";
import { PROTOCOL_VERSION, reportSchema } from "../../run/protocol.js";

export const reportFileSchema = z.object({ protocol_version: z.literal(PROTOCOL_VERSION), ...reportSchema.shape });

/** What `schemas/` publishes, by file name. */
export const PUBLISHED = {
  assignment: { schema: assignmentSchema, io: "output" },
  report: { schema: reportFileSchema, io: "input" },
} as const;
