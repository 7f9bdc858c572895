import { z } from "zod";
import type { AgentContext, Outcome } from "../../agent/context.js";
import { runLoop } from "../../agent/loop.js";
import { quote } from "../../agent/prompt-text.js";
import { fileOverview } from "../../agent/roles/files.js";
import { guideSection, joinSections } from "../../agent/roles/sections.js";
import { sourceText, type Commands } from "../../run/check-commands.js";

interface RepairRequest {
  commands: Commands;
  failure: string;
  /** Why the proposal is refused, or null to take it. */
  judge: (proposal: Pick<Commands, "setup" | "ci">) => Promise<string | null>;
}

const MAX_FAILURE = 16_000;

const proposalSchema = z.object({
  setup: z.string().describe("All of setup, as bash. Empty for none."),
  ci: z.string().describe("All of CI, as bash, one check a line. Empty to give up."),
});

/** It is not shown the issue, whose author could otherwise choose what runs with the network. */
export function runRepairer(
  context: AgentContext,
  { commands, failure, judge }: RepairRequest,
): Promise<Outcome<object>> {
  const section = (title: string, part: "setup" | "ci") => {
    const source = commands.sources[part];
    const origin = source.kind === "config" ? "set in the config, and not yours to change" : sourceText(source);
    return quote(title, [`(${origin})`, { exact: commands[part] ?? "(none)" }]);
  };
  return runLoop(context, {
    opening: joinSections([
      guideSection(context.repository.guide),
      quote("Files", [{ exact: fileOverview(context.repository.files) }]),
      section("Setup", "setup"),
      section("CI", "ci"),
      quote("What happened on the untouched base", [{ exact: failure }], MAX_FAILURE),
      "Find commands that work.",
    ]),
    submission: {
      name: "submit_commands",
      description: "Submit setup and CI. Harness runs them, and tells you if it refuses them.",
      schema: proposalSchema,
      objection: ({ setup, ci }) => (ci.trim() === "" ? null : judge({ setup: setup.trim() || null, ci: ci.trim() })),
    },
  });
}
