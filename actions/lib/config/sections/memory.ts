import { z } from "zod";
import { section } from "../types.js";

export const memorySection = section({
  journal: z
    .enum(["state", "comments", "folder"])
    .default("state")
    .describe("Where new journal records go: the state branch, comments on the issue, or a local folder."),
  folder: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe("The `folder` backend's folder, from the repository's root. Without it, `.git/harness/journal`."),
});
