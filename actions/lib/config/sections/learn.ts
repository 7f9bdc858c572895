import { z } from "zod";
import { positive, section } from "../types.js";

export const learnSection = section({
  max_runs: positive
    .max(200)
    .default(40)
    .describe("How many new runs the learner reads at once. The rest wait for the next time."),
  min_runs: positive.default(2).describe("How many runs a lesson or a change to a profile must cite."),
  max_prompt_chars: z
    .number()
    .int()
    .nonnegative()
    .default(4000)
    .describe("The room for lessons in one prompt. 0 leaves them out."),
});
