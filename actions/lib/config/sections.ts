import { z } from "zod";
import { command, positive, section, strings } from "./types.js";

export const STYLES = ["plain", "conventional", "gitmoji", "area", "bracket"] as const;

export const followUpSection = section({
  max_auto_fixes: z
    .number()
    .int()
    .nonnegative()
    .default(3)
    .describe("How often the sweeper has one pull request's failed checks or conflicts fixed. 0 turns that off."),
});

export const AUTHOR_FORM = /^(?<name>[^<>\p{Cc}]*[\p{L}\p{N}][^<>\p{Cc}]*?) *<(?<email>[^<>\s@]+@[^<>\s@]+)>$/u;

export const commitsSection = section({
  convention: z
    .enum(["auto", ...STYLES])
    .default("auto")
    .describe("The style of the title and of commit subjects. `auto` learns it from the repository."),
  subject: z
    .string()
    .trim()
    .regex(/^.*\{title\}.*$/, "must be one line that holds {title}")
    .regex(/^(?:[^{]|\{(?:title|type|scope|issue)\})*$/, "may hold only {title}, {type}, {scope} and {issue}")
    .optional()
    .describe("A pattern in place of the style, with `{title}`, `{type}`, `{scope}` and `{issue}`."),
  max_subject_length: positive.min(30).max(255).optional().describe("The longest subject; commitlint's if unset."),
  author: z
    .string()
    .trim()
    .max(200)
    .regex(AUTHOR_FORM, "must be written as Name <address@example.com>")
    .optional()
    .describe("`Name <address>` of the published commits' author and committer; `github-actions[bot]` if unset."),
  sign_off: z.boolean().default(false).describe("Ends each published commit with the author's `Signed-off-by`."),
});

const reviewer = z
  .string()
  .trim()
  .regex(/^@?[\w.-]+(\/[\w.-]+|\[bot\])?$/, "must be a login, or a team written as organisation/team");

export const pullRequestSection = section({
  template: z
    .string()
    .trim()
    .default("auto")
    .describe("The path of the template to fill in. `auto` looks where GitHub does, and `none` uses none."),
  draft: z.boolean().default(false).describe("Opens the pull request as a draft."),
  labels: z.array(z.string().trim().min(1).max(50)).max(100).default([]).describe("Labels for the pull request."),
  reviewers: z.array(reviewer).max(15).default([]).describe("Logins and `organisation/team`s to ask for a review."),
  status: z.boolean().default(true).describe("Sets the commit status `harness` on the pull request's head."),
});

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
