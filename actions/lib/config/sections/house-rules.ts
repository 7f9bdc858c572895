import { z } from "zod";
import { STYLES } from "../../run/convention/convention.js";
import { positive, section } from "../types.js";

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
