import { Failure } from "../../base/failure.js";
import { code, inline } from "../../report/escape.js";
import { howToGoOn, standing } from "../../report/wording.js";
import { githubRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { GitHubHost } from "../../runtime/host.js";
import { commentOnGitHub } from "../../runtime/progress.js";
import { requireModels, settingsAt, usableSettings } from "../../runtime/settings.js";
import { knowingOfMerge, runOfPull } from "../follow-up/requests.js";
import { dispatchDue } from "../queue/dispatch.js";
import { steer } from "./apply.js";
import { readBackground, type Background } from "./replies.js";
import { rulingOn, VERBS, type Command, type Refusal } from "./verbs.js";

const KEPT = "Noted. This run is busy or waits for something, and takes this up as soon as it is free.";

/** Where the comment is: on the run's issue, or on its pull request. */
interface Place {
  number: number;
  isPull: boolean;
}

const answer = (host: GitHubHost, { number }: Place, { commentId }: Command, markdown: string) =>
  commentOnGitHub(host, number, `answer-${commentId}`, markdown);

/** What would stop the work at once is answered before the command is used up. */
async function background(host: GitHubHost, place: Place, run: Run, command: Command): Promise<Background> {
  try {
    const { settings, broken } = await usableSettings(host.repo);
    if (broken) throw broken;
    requireModels(host, settings.config);
    return await readBackground(host.tracker, settings, run, command);
  } catch (error) {
    if (error instanceof Failure)
      await answer(host, place, command, `${inline(error.message, 2000)}\n\nThen write the command again.`);
    throw error;
  }
}

/** Carries out a command in a comment. It returns the run when this workflow run should go on with it. */
export async function obey(host: GitHubHost, place: Place, command: Command): Promise<Run | null> {
  if (!(await host.github.canWrite(command.by))) {
    host.log.warn(`${command.by} has no write access, so the command does nothing.`);
    return null;
  }
  // No run has a pull request's own number, so a command on anyone else's is answered with "no run".
  const id = (place.isPull ? await runOfPull(host, place.number) : null)?.issue_id ?? githubRunId(place.number);
  const startsWork = VERBS.get(command.verb)?.startsWork ?? false;
  const view = startsWork ? await host.store.read() : null;
  const stored = view && ((await view.run(id)) ?? (await view.archivedRun(id)));
  const seen = stored && (await knowingOfMerge(host, stored, command.verb));
  const isDue = seen !== null && rulingOn(seen, command) === "apply";
  const { ruling, run } = await steer(host, id, command, isDue ? await background(host, place, seen, command) : null);

  if (ruling !== "apply" && ruling !== "repeated") {
    const text = refusalText(ruling, command, run, (verb) => `/harness ${verb}`);
    host.log.info(text);
    await answer(host, place, command, text);
    return null;
  }
  host.log.info(`${id}: ${command.verb} ${ruling === "apply" ? "is applied" : "has been dealt with already"}`);
  const isKept = ruling === "apply" && VERBS.get(command.verb)?.isRequest && run?.follow.requests.length;
  if (isKept) await answer(host, place, command, KEPT);
  // A repeat goes on too: it may be the re-run of a job that died. Resuming leaves a run that is held or has stopped.
  if (run === null || startsWork) return run;
  if (ruling === "apply" && run.lease === null)
    await dispatchDue(host, (await settingsAt(host.repo, run.config_commit)).config);
  return null;
}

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
