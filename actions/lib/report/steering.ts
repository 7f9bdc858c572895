import { VERBS, type Command, type Refusal } from "../run/commands.js";
import type { Run } from "../run/schema.js";
import { waitsFor } from "../run/transitions.js";
import { document } from "./document.js";
import { code, inline } from "./foreign-text.js";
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

/** Anything else is an app's, or would be more than a mention. */
const isPersonsLogin = (login: string | null): login is string => /^[\w-]+$/.test(login ?? "");

/** A comment of its own, since an edit notifies nobody. */
export function askingComment(run: Run, asked: (string | null)[]): string {
  const mentions = [...new Set(asked.filter(isPersonsLogin))].map((login) => `@${login} `).join("");
  if (waitsFor(run, "approval")) {
    const summary = inline(run.plan?.summary ?? "", 1000);
    return document([`${mentions}The plan in Harness's progress comment needs approval.`, summary, howToGoOn(run)]);
  }
  const rows = (run.analysis?.questions ?? []).map((question, index) => `${index + 1}. ${inline(question, 1000)}`);
  return document([{ head: `${mentions}Harness needs to know this before it can start:\n`, rows }, howToGoOn(run)]);
}
