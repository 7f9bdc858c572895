import { z } from "zod";
import type { AgentContext, AgentOutcome } from "../../agent/context.js";
import { promptBytes } from "../../agent/history.js";
import { runLoop } from "../../agent/loop.js";
import { quote } from "../../agent/prompt-text.js";
import { guideSection, joinSections } from "../../agent/roles/sections.js";
import { PROFILE_NAME } from "../../config/value-types.js";
import { ROLES } from "../../run/protocol.js";
import { readRunTool, runDigest, type RunDetails, type ShownRun } from "./run-text.js";
import type { Study } from "./study.js";

const MOST_PROPOSALS = 8;
const MAX_TEXT = 800;
const MAX_RUN = 2_000;
const MAX_LIST = 8_000;

const citationFields = {
  runs: z.array(z.string()).max(50).describe("The ids of the runs that it rests on"),
  reason: z.string().max(MAX_TEXT).default("").describe("For the people who decide: what went wrong in those runs"),
};

const lessonSchema = z.object({
  name: z
    .string()
    .regex(/^(?!readme$)[a-z\d][a-z\d-]{0,63}$/, "Use lower-case letters, digits and hyphens, with no folder or .md")
    .describe("Such as close-database-handles"),
  text: z.string().trim().min(1).max(MAX_TEXT),
  paths: z.array(z.string().trim().min(1).max(200)).max(10).default([]).describe("Files, folders or globs. None: all"),
  roles: z
    .array(z.enum(ROLES).exclude(["learner"]))
    .default([])
    .describe("None: all"),
  ...citationFields,
});

const profileChangeSchema = z.object({
  name: z.string().regex(PROFILE_NAME, "Give a profile's name, with no folder"),
  old: z.string().default("").describe("The exact passage to replace. Empty: add to the end"),
  new: z.string().trim().min(1).max(MAX_TEXT),
  ...citationFields,
});

export const proposalsSchema = z.strictObject({
  lessons: z.array(lessonSchema).max(MOST_PROPOSALS).default([]),
  profiles: z.array(profileChangeSchema).max(MOST_PROPOSALS).default([]),
});

export type Proposals = z.infer<typeof proposalsSchema>;

export interface LearnRequest extends Study {
  runs: ShownRun[];
  details: RunDetails;
  lessons: { name: string; text: string }[];
  profiles: { name: string; text: string }[];
  turnedDown: string[];
  /** Why the proposals go back to the learner, or null to take them. */
  judge: (proposals: Proposals) => string | null;
}

export function runLearner(context: AgentContext, request: LearnRequest): Promise<AgentOutcome<Proposals>> {
  const { runs, repeated, lessons, profiles, turnedDown } = request;
  const promptSize = promptBytes(context.model);
  const perRun = Math.min(MAX_RUN, Math.max(300, Math.floor(promptSize / 3 / runs.length)));
  const perList = Math.min(MAX_LIST, Math.floor(promptSize / 16));
  const named = (items: LearnRequest["lessons"]) => items.map(({ name, text }) => `${name}: ${text}`);
  const opening = joinSections([
    guideSection(context.repository.guide),
    quote("Profiles", [{ exact: named(profiles).join("\n\n") }], perList),
    quote("Lessons, merged or proposed", named(lessons), perList),
    quote("Turned down by people", turnedDown, perList),
    ...runs.map((run) => runDigest(run, perRun)),
    quote(
      "Findings that reviewers repeated",
      repeated.map(({ issue, files, runs: ids }) => `- ${ids.join(", ")} (${files.slice(0, 5).join(", ")}): ${issue}`),
      perList,
    ),
    `Propose what these runs teach. Each proposal cites at least ${context.config.learn.min_runs} of them.`,
  ]);
  const extraTools = [...context.extraTools, readRunTool(runs, request.details)];
  return runLoop(
    { ...context, extraTools },
    {
      opening,
      submission: {
        name: "submit_lessons",
        description: "Submit your proposals, or none. This ends your work.",
        schema: proposalsSchema,
        objection(proposals) {
          const reason = request.judge(proposals);
          return reason === null ? null : `${reason}\nMend or drop these, and submit all of the rest again.`;
        },
      },
    },
  );
}
