import { z } from "zod";
import { section } from "../types.js";

export const followUpSection = section({
  max_auto_fixes: z
    .number()
    .int()
    .nonnegative()
    .default(3)
    .describe("How often the sweeper has one pull request's failed checks or conflicts fixed. 0 turns that off."),
});
