import { z } from "zod";
import { command, strings } from "../types.js";

export const PROFILE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

const address = z
  .string()
  .refine(
    (text) => !/\s/.test(text) && URL.canParse(text.includes("://") ? text : `https://${text}`),
    "must be a URL or its start, such as shop.example.com/cart",
  );

const projectSchema = z.strictObject({
  name: z.string().trim().min(1).describe("What the run and its agents call the project."),
  paths: strings.default([]).describe("Its files, as `.gitignore` patterns."),
  setup: command.optional().describe("Replaces `setup.command`. It runs at the repository's root."),
  ci: command.optional().describe("Replaces `ci.command`. It runs at the repository's root."),
  profile: z
    .string()
    .regex(PROFILE_NAME, "must be a profile's name, such as python, with no folder")
    .optional()
    .describe("A profile of the repository's, or a built-in one."),
  urls: z.array(address).default([]).describe("An issue with a URL under one of these belongs here."),
  keywords: strings.default([]).describe("Otherwise, the project with the most of these in the issue."),
  default: z.boolean().default(false).describe("Takes the issues that nothing else routes."),
});

export type ProjectConfig = z.infer<typeof projectSchema>;

export const projectsSchema = z
  .array(projectSchema)
  .superRefine((projects, context) => {
    const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: "custom", path, message });
    for (const [index, project] of projects.entries()) {
      const earlier = projects.slice(0, index);
      if (earlier.some(({ name }) => name === project.name)) {
        refuse([index, "name"], "is the name of an earlier project. Rename one");
      }
      if (project.default && earlier.some((other) => other.default)) {
        refuse([index, "default"], "is set on an earlier project too. Keep one");
      }
    }
  })
  .default([])
  .describe("The projects of a monorepo. Each issue is routed to one.");
