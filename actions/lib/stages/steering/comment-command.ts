import { Failure } from "../../base/failure.js";
import { inline } from "../../report/escape.js";
import { refusalText } from "../../report/steering.js";
import { rulingOn, VERBS, type Command } from "../../run/commands.js";
import { githubRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { knowingOfMerge, runOfPull } from "../follow/requests.js";
import { requireModels, settingsAt, usableSettings } from "../host/settings.js";
import { dispatchDue } from "../lifecycle/dispatch.js";
import { sayOnce } from "../lifecycle/progress.js";
import type { GitHubHost } from "../lifecycle/trigger.js";
import { backgroundOnGitHub } from "./background.js";
import { steer, type Background } from "./steer.js";

const KEPT = "Noted. This run is busy or waits for something, and takes this up as soon as it is free.";

/** Where the comment is: on the run's issue, or on its pull request. */
interface Place {
  number: number;
  isPull: boolean;
}

const answer = (host: GitHubHost, { number }: Place, { commentId }: Command, markdown: string) =>
  sayOnce(host, number, `answer-${commentId}`, () => markdown);

/** What would stop the work at once is answered before the command is used up. */
async function background(host: GitHubHost, place: Place, run: Run, command: Command): Promise<Background> {
  try {
    const { settings, broken } = await usableSettings(host);
    if (broken) throw broken;
    requireModels(host, settings.config);
    return await backgroundOnGitHub(host.github, run.issue_number ?? place.number, run, command, settings);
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
    await dispatchDue(host, (await settingsAt(host, run.config_commit)).config);
  return null;
}
