import { VERBS, type Command, type Refusal } from "../run/commands.js";
import type { Run } from "../run/schema.js";
import { code } from "./escape.js";
import { howToGoOn, standing } from "./wording.js";

const LONGEST_VERB = 40;

/** Why a command did nothing, and what would do something. `spell` writes a verb as its reader would type it. */
export function refusalText(refusal: Refusal, { verb }: Command, run: Run | null, spell: (verb: string) => string) {
  const typed = (name: string) => code(spell(name.slice(0, LONGEST_VERB)));
  if (refusal === "unknown_verb") {
    const known = [...VERBS].map(([name, { does }]) => `- ${typed(name)} will ${does}.`);
    return `${typed(verb)} is not a command.\n\n${known.join("\n")}`;
  }
  if (run === null)
    return `${typed(verb)} found no run here. Commands go on an issue that has Harness's label, or on its pull request.`;
  if (refusal === "too_early") {
    const why = "it was written before the run's latest start, question, plan or command";
    return `${typed(verb)} did nothing: ${why}. If you still mean it, write it again.`;
  }
  if (VERBS.get(verb)?.isRequest && run.status !== "failed" && run.status !== "cancelled") {
    const why =
      run.pull?.state === "merged" ? "this run's is merged. Open an issue for what is left" : "this run has none";
    return `${typed(verb)} is for an open pull request that Harness has published, and ${why}.`;
  }
  const others = [...VERBS].filter(([, other]) => other.appliesTo(run));
  const instead = howToGoOn(run) ?? others.map(([name, { does }]) => `${typed(name)} will ${does}.`).join(" ");
  return `${typed(verb)} does not apply to this run (${standing(run)}). ${instead || "No command does."}`;
}
