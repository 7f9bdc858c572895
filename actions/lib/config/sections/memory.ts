import { z } from "zod";
import { section } from "../types.js";

export const memorySection = section({
  journal: z.enum(["state", "comments", "folder"]).default("state").describe("Where the journal is kept."),
});
