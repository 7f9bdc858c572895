import { refusalText } from "../../report/steering.js";
import { inline } from "../../report/foreign-text.js";
import { rulingOn, VERBS, type Command } from "../../run/commands.js";
import { Failure } from "../../run/failure.js";
import { githubRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import { requireModels, settingsAt, usableSettings } from "../host/settings.js";
import { dispatchDue } from "../lifecycle/dispatch.js";
import { sayOnce } from "../lifecycle/progress.js";
import type { GitHubHost } from "../lifecycle/trigger.js";
import { backgroundOnGitHub } from "./background.js";
import { steer, type Background } from "./steer.js";

const answer = (host: GitHubHost, issueNumber: number, { commentId }: Command, markdown: string) =>
  sayOnce(host, issueNumber, `answer-${commentId}`, () => markdown);

/** What would stop the work at once is answered before the command is used up. */
async function background(host: GitHubHost, issueNumber: number, run: Run, command: Command): Promise<Background> {
  try {
    const { settings, broken } = await usableSettings(host);
    if (broken) throw broken;
    requireModels(host, settings.config);
    return await backgroundOnGitHub(host.github, issueNumber, run, command, settings);
  } catch (error) {
    if (error instanceof Failure)
      await answer(host, issueNumber, command, `${inline(error.message, 2000)}\n\nThen write the command again.`);
    throw error;
  }
}

/** Carries out a command in a comment. It returns the run when this workflow run should go on with it. */
export async function obey(host: GitHubHost, issueNumber: number, command: Command): Promise<Run | null> {
  if (!(await host.github.canWrite(command.by))) {
    host.log.warn(`${command.by} has no write access, so the command does nothing.`);
    return null;
  }
  const id = githubRunId(issueNumber);
  const startsWork = VERBS.get(command.verb)?.startsWork ?? false;
  const seen = startsWork ? await (await host.store.read()).run(id) : null;
  const isDue = seen !== null && rulingOn(seen, command) === "apply";
  const { ruling, run } = await steer(
    host,
    id,
    command,
    isDue ? await background(host, issueNumber, seen, command) : null,
  );

  if (ruling !== "apply" && ruling !== "repeated") {
    const text = refusalText(ruling, command, run, (verb) => `/harness ${verb}`);
    host.log.info(text);
    await answer(host, issueNumber, command, text);
    return null;
  }
  host.log.info(`${id}: ${command.verb} ${ruling === "apply" ? "is applied" : "has been dealt with already"}`);
  // A repeat goes on too: it may be the re-run of a job that died. Resuming leaves a run that is held or has stopped.
  if (run === null || startsWork) return run;
  if (ruling === "apply" && run.lease === null)
    await dispatchDue(host, (await settingsAt(host, run.config_commit)).config);
  return null;
}
